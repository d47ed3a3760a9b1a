"""The arguments of the export, and those that reach a search server."""

from __future__ import annotations

import os
import re

from ansible.module_utils.basic import _load_params
from ansible.module_utils.errors import AnsibleFallbackNotFound

from .._search.names import BACKENDS, CREDENTIALS, SECRETS
from .specs import AS_GIVEN, NAMES, Spec

_ADDRESSES = ("url", "token_url")
# user:password@host, a query such as ?key=..., or what a password with a # in it leaves
_MAY_BE_SECRET = re.compile("[@?#]")


def _filled_variable(name: str) -> str:
    """AWX sets a variable for each field of a credential, also for those that were left empty."""
    if not os.environ.get(name, "").strip():
        raise AnsibleFallbackNotFound
    return os.environ[name]


_SEARCH: Spec = {
    "url": NAMES,
    "backend": {"type": "str", "choices": list(BACKENDS), "default": BACKENDS[0]},
    # Only the secrets: Ansible would blank a user's name wherever it occurs in a result.
    **{name: {"type": "str", "no_log": name in SECRETS} for name in CREDENTIALS},
    "ca_cert": {"type": "path"},
    "validate_certs": {"type": "bool", "default": True},
}
SEARCH: Spec = {
    name: {**argument, "fallback": (_filled_variable, [f"POOLOPS_SEARCH_{name.upper()}"])}
    for name, argument in _SEARCH.items()
}
EXPORT: Spec = {
    "index": {"type": "str", "default": "condor_status"},
    "snapshot_index": {"type": "str"},
    "run_index": {"type": "str"},
    "cursor_index": {"type": "str", "default": "poolops_cursors"},
    "after": {**AS_GIVEN, "default": "1h"},
    "ignore_evictions_under": {**AS_GIVEN, "default": 0},
    "extra_attributes": NAMES,
    "site_map": {"type": "dict"},
}


def hiding_secrets_in_addresses(spec: Spec) -> Spec:
    """Ansible shows a task's arguments at -vvv, also those that are refused. Messages need to name other addresses."""
    given = _load_params()
    addresses = {name: [given.get(name), os.environ.get(f"POOLOPS_SEARCH_{name.upper()}")] for name in _ADDRESSES}
    secret = {name for name, values in addresses.items() if _MAY_BE_SECRET.search(str(values))}
    # Ansible would split a list at a password's commas, and then not know the pieces for secrets.
    hidden = {name: {"type": "raw" if name == "url" else "str", "no_log": True} for name in secret}
    return {**spec, **{name: {**argument, "fallback": spec[name]["fallback"]} for name, argument in hidden.items()}}
