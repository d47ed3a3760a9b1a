"""What the runbooks say of themselves."""

from pathlib import Path

from plugins.plugin_utils._runbook_variables import variables_of

PLAYBOOKS = Path(__file__).parents[1] / "playbooks"
RUNBOOKS = sorted(path.stem for path in PLAYBOOKS.glob("*.yml"))


def takes(name):
    """Its variables, without their prefix."""
    return {variable.name for variable in variables_of([name])}
