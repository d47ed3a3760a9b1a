"""The cases of tests/data/apel. Their lines came from HTCondor's and the CE's own tools, and passed APEL's parsers."""

import json
import shutil
from pathlib import Path

from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._ops.apel import fixup
from plugins.module_utils._ops.apel.options import ApelRequest
from plugins.module_utils._ops.apel.records import parse_batch, parse_blah

BANNER = "*** Offset = 0 ClusterId = 1 ProcId = 0\n"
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


def repair(folder, sources, check=False, **options):
    said = {"warnings": [], "log": []}
    listed = sources if sources is None or isinstance(sources, list) else [str(sources)]
    given = {**SETTINGS, "output_dir": str(folder), "sources": listed, **options}
    context = Context(check, warn=said["warnings"].append, log=said["log"].append)
    return {
        **fixup.apel_fixup(parse_request(ApelRequest, given), context),
        **said,
        "incomplete": list(context.incomplete),
    }


def history_of(folder, *texts):
    path = folder / "history"
    path.write_text("".join(text + BANNER for text in texts))
    return path


def counts(by_reason):
    return {reason: entry["count"] for reason, entry in by_reason.items()}


def clusters(folder, kind):
    parse = parse_blah if kind == "blah" else parse_batch
    return [parse(line.encode()).id.decode() for line in written_lines(folder, kind)]


def record(folder, kind, dialect, *ids, name="20240604"):
    [line] = expected_lines(dialect, kind, ["history.1001.0"])
    with (folder / f"{kind}-{name}").open("a") as file:
        file.writelines(line.replace("1001", str(cluster)) + "\n" for cluster in ids)
