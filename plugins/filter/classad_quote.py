# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: classad_quote
short_description: Make a value safe to put into a ClassAd expression
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Text becomes a quoted string, whatever it holds. Numbers, booleans, lists and mappings keep their type,
    and a null becomes C(undefined).
  - The result is in the syntax of this collection's options and of HTCondor's command-line tools. That syntax has
    no way to write a line break, so one is an error.
options:
  _input:
    description: The value.
    type: raw
    required: true
"""

EXAMPLES = r"""
- name: List the jobs of a batch whose name someone typed
  poolops.htcondor.job_info:
    constraint: JobBatchName =?= {{ batch_name | poolops.htcondor.classad_quote }}
"""

RETURN = r"""
_value:
  description: A ClassAd expression for the value.
  type: str
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError
from jinja2 import Undefined

from ..module_utils._base.errors import InputError
from ..module_utils._model.classad.quoting import literal


def classad_quote(value: object) -> str:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    try:
        return literal(value)
    except InputError as error:
        raise AnsibleFilterError(f"classad_quote: {error}") from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"classad_quote": classad_quote}
