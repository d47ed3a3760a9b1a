"""The cases of tests/data/apel. Their lines came from HTCondor's and the CE's own tools, and passed APEL's parsers."""

import json
import shutil
from pathlib import Path

CASES = Path(__file__).with_name("data") / "apel"
EXPECTED = json.loads((CASES / "expected.json").read_text())
SETTINGS = {
    **{name: EXPECTED["settings"][name] for name in ("ce_host", "batch_host")},
    **{name: str(CASES / EXPECTED["settings"][name]) for name in ("group_map", "apel_config")},
}


def expected_lines(dialect, kind, names):
    found = (EXPECTED["files"][name][dialect][kind] for name in names)
    return [entry["line"] for entry in found if entry["outcome"] == "line"]


def written_lines(folder, kind):
    return [line for path in sorted(folder.glob(f"{kind}-fixup-*")) for line in path.read_text().splitlines()]


def with_existing(folder, dialect):
    return Path(shutil.copytree(CASES / "existing" / dialect, folder / "apel"))


def job_text(cluster, **changes):
    """The first case under another id. A change to None takes the attribute out."""
    lines = (CASES / "history/history.1001.0").read_text().replace("1001", str(cluster)).splitlines()
    attributes = {**dict(line.split(" = ", 1) for line in lines), **changes}
    return "".join(f"{name} = {text}\n" for name, text in attributes.items() if text is not None)
