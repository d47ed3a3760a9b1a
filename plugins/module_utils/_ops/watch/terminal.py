"""An event as one aligned line for people."""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache

from ..._base.rows import Row
from ..._base.table import padded, printable
from ..._io.journal.events import epoch_of

_RED, _GREEN, _YELLOW, _BLUE, _ALARM = "31", "32", "33", "34", "1;31"
_COLOURS = {
    **dict.fromkeys(("started", "released", "resumed"), _BLUE),
    **dict.fromkeys(("evicted", "suspended", "removed"), _YELLOW),
    **dict.fromkeys(("unexpected", "black_hole", "gap"), _ALARM),
    "completed": _GREEN,
    "held": _RED,
}
_MB, _KB = 1024, 1024**2
# Each column's heading and width. An event without a job ends after HOST.
_COLUMNS = {
    "JOB": 11,
    "OWNER": 10,
    "GROUP": 10,
    "HOST": 22,
    f"{'RUN':>8}/QUEUED": 17,
    "REQUESTED": 15,
    "USED": 14,
}
HEADINGS = " ".join([f"{'TIME':<14} {'EVENT':<10}", *(padded(*column) for column in _COLUMNS.items()), "REMARKS"])
LEGEND = "r=MEMORY,CPUS,DISK,GPUS is what was requested and u=MEMORY,CPUS,DISK what was used; sizes are in GB."


def line(event: Row, colour: bool) -> str:
    cells = [event["job"], event["owner"], event["accounting_group"], event["host"]]
    if event["job"]:
        requests = [(event["request_memory"], _MB), (event["request_cpus"], 1), (event["request_disk"], _KB)]
        cells.append(f"{span(event['run_seconds']):>8}/{span(event['queue_seconds'])}")
        cells.append(f"r={_amounts([*requests, (event['request_gpus'], 1)])}")
        used = [(event.get("used_memory"), _MB), (event.get("used_cpus"), 1), (event.get("used_disk"), _KB)]
        cells.append(f"u={_amounts(used)}" if "used_cpus" in event else " ")
    aligned = (padded(printable(text or "-"), width) for text, width in zip(cells, _COLUMNS.values()))
    rest = " ".join([*aligned, printable(_remarks(event))])
    kind = f"{event['event']:<10}"
    code = _RED if "failed" in event["flags"] else _COLOURS.get(event["event"])
    painted = f"\x1b[{code}m{kind}\x1b[0m" if colour and code else kind
    return f"{_local(event['time'])} {painted} {rest.rstrip()}\n"


@lru_cache(maxsize=16)
def _local(time: str) -> str:
    return datetime.fromtimestamp(epoch_of(time)).strftime("%m-%d %H:%M:%S")


def _remarks(event: Row) -> str:
    remarks = []
    if event.get("exit_signal") is not None:
        remarks.append(f"signal {event['exit_signal']}")
    elif event.get("exit_code") is not None:
        remarks.append(f"exit {event['exit_code']}")
    if "from_status" in event:
        remarks.append(f"status {event['from_status']} to {event['to_status']}")
    remarks += [f"[{','.join(event['flags'])}]"] if event["flags"] else []
    if "hold_code" in event:
        remarks.append(f"{event['hold_code']}/{event['hold_subcode']} {event['hold_reason'] or ''}")
    return " ".join([*remarks, event.get("reason", "")])


def span(seconds: int | None) -> str:
    return "-" if seconds is None else f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _amounts(amounts: list[tuple[float | None, int]]) -> str:
    return ",".join("-" if value is None else f"{value / unit:.1f}".removesuffix(".0") for value, unit in amounts)
