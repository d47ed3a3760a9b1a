"""Run as a program, this prints the argument spec that each module named on the command line gives to Ansible."""

import contextlib
import importlib
import io
import json
import sys

from ansible.module_utils import basic
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator


def spec_of(module):
    seen = []
    real = ArgumentSpecValidator.__init__

    def noting(self, argument_spec, *more, **keywords):
        seen.append(argument_spec)
        real(self, argument_spec, *more, **keywords)

    main = importlib.import_module(f"ansible_collections.poolops.htcondor.plugins.modules.{module}").main
    given = {"no_such_option": 1}
    basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = json.dumps({"ANSIBLE_MODULE_ARGS": given}).encode(), "legacy"
    ArgumentSpecValidator.__init__ = noting
    try:
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
            main()
    finally:
        ArgumentSpecValidator.__init__ = real
    return seen[0]


if __name__ == "__main__":
    print(json.dumps({module: spec_of(module) for module in sys.argv[1:]}, default=lambda _function: None))
