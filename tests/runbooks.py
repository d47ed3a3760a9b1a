"""What the runbooks say of themselves."""

from pathlib import Path

import yaml

from plugins.plugin_utils._catalogue import RUNBOOKS as RUNBOOK_PLACES
from plugins.plugin_utils._runbook_variables import variables_of

PLAYBOOKS = Path(__file__).parents[1] / "playbooks"
RUNBOOKS = sorted(path.stem for path in PLAYBOOKS.glob("*.yml"))


def takes(name):
    """The variables that its first task checks, without their prefix."""
    [play, *_] = yaml.safe_load((PLAYBOOKS / f"{name}.yml").read_text())
    terms = [name] if name in RUNBOOK_PLACES else play["tasks"][0]["vars"]["_takes"]
    return {variable.name for variable in variables_of(terms)}
