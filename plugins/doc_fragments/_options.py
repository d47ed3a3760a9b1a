# Made by `make generate` from the declarations in plugins/module_utils.

from __future__ import annotations


class ModuleDocFragment:
    AD_OPTIONS = r"""
options:
  constraint:
    description: A ClassAd expression that the ads must satisfy, as for C(condor_status -constraint).
    type: str
  projection:
    description:
      - The attributes to return, spelled as they are asked for; V(*) stands for all. A missing
        one is null.
      - The default depends on the kind of ad.
    type: list
    elements: str
"""

    EVALUATION_OPTIONS = r"""
options:
  evaluate:
    description:
      - Whether an attribute that is an expression, such as C(Requirements), is evaluated. It
        is then null if it needs the other side of a match.
      - With V(false) it is returned as its text. Literal values keep their types.
    type: bool
    default: true
"""

    LISTING_OPTIONS = r"""
options:
  group_by:
    description:
      - Count instead of listing. Gives a row for each combination of these attributes' values,
        with its C(count), largest first.
      - Excludes O(projection).
    type: list
    elements: str
"""

    POOL_ACCESS = r"""
options:
  collectors:
    description:
      - The pool's collectors, each as C(host) or C(host:port). All are asked, and an ad that
        several hold counts once.
      - Falls back on the environment variable E(POOLOPS_COLLECTORS), then on the host's own
        HTCondor configuration.
    type: list
    elements: str
  schedds:
    description:
      - Names or globs of the schedds to use. An entry that matches no schedd is an error.
      - V(ap1) is enough for V(ap1@example.org) or V(ap1.example.org), if only one schedd is
        so called.
      - By default every schedd that O(collectors) know, or the host's own schedd when O(collectors)
        is not set.
    type: list
    elements: str
  exclude_schedds:
    description: Names, short names or globs of schedds to leave out.
    type: list
    elements: str
  condor_token:
    description:
      - An IDTOKEN, or the contents of a token file. No other credential of the host is then
        tried.
      - Falls back on the environment variable E(POOLOPS_CONDOR_TOKEN), then on the host's own
        credentials.
    type: str
  condor_token_file:
    description: A file with an IDTOKEN, which is then the only credential that is tried. It
      wins over O(condor_token).
    type: path
    version_added: 0.2.0
  condor_params:
    description: HTCondor client settings for this call only, such as C(SEC_CLIENT_AUTHENTICATION_METHODS).
    type: dict
  timeout:
    description:
      - The time allowed for each daemon, in seconds or in a form such as V(90min), V(1.5h),
        V(1d12h) or V(1:30:00). Up to 32 daemons are served at once.
      - A write allows it for reading, for planning, and again for writing. Jobs are written
        in portions, and those whose portion would not end in time are left untouched and reported
        as C(failed).
    type: raw
    default: 60
"""

    POOL_OPTIONS = r"""
options:
  on_unreachable:
    description: What to do when some daemons give no answer or turn us away. It is always an
      error when all do.
    type: str
    choices: [warn, fail]
    default: warn
"""
