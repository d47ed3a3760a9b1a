"""Between AnsibleModule and the logic: our errors become fail_json, our warnings Ansible's."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule, _load_params

from .._errors import PartialError, PoolOpsError
from .._mode import Mode
from .._rows import Row
from .._table import printable
from .checking import refuse_nulls
from .specs import Spec, exclusive


def run_module(spec: Spec, work: Callable[[AnsibleModule], Row], **settings: Any) -> None:
    module = AnsibleModule(spec, supports_check_mode=True, mutually_exclusive=exclusive(spec), **settings)
    # Looking for cycles among the rows of 100,000 jobs takes longer than making them, and finds none.
    gc.set_threshold(200_000, 50, 50)
    try:
        refuse_nulls(_load_params())
        result = work(module)
    except PartialError as error:
        module.fail_json(str(error), **error.result)
    except PoolOpsError as error:
        module.fail_json(str(error))
    else:
        module.exit_json(**{"changed": False, **result})


def mode_of(module: AnsibleModule) -> Mode:
    return Mode(module.check_mode, module._diff)


def warner(module: AnsibleModule) -> Callable[[str], None]:
    return lambda warning: module.warn(printable(warning))
