"""Events as messages for Slack and Mattermost, with one message for a burst of alike events."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..._base.rows import Row
from ..._base.table import printable
from ..._io.journal.ads import clipped
from .terminal import span

_MAX_JOBS, _MAX_HOSTS, _MAX_REASONS = 5, 3, 3
_REASON_LENGTH = 500
_SAME_IN_A_BURST = ("event", "schedd", "owner", "hold_code", "hold_subcode", "from_status", "to_status")
_VERBS = {"unexpected": "changed status unexpectedly"}
# Both services turn <!channel> and <URL|label> into mentions and links, even in code. Angle quotes look alike.
_MARKUP = str.maketrans({"`": "'", "<": "\u2039", ">": "\u203a"})


def alike(events: Iterable[Row]) -> Iterable[list[Row]]:
    """Groups in the order of their first events. An event that is about no job, such as a black hole, stands alone."""
    groups: dict[object, list[Row]] = {}
    for event in events:
        key = (*map(event.get, _SAME_IN_A_BURST), "failed" in event["flags"]) if event["job"] else event["id"]
        groups.setdefault(key, []).append(event)
    return groups.values()


def message(events: Sequence[Row]) -> str:
    """One line, such as: 40 jobs of `alice` held on `ap1`: 7.0, 7.1, ... Hold code 34/102: `Over its memory limit`."""
    first = events[0]
    where = f" on {_code(first['schedd'])}" if first["schedd"] else ""
    if first["event"] == "black_hole":
        return f"{_code(first['host'])} looks like a black hole for the jobs{where}: {first['reason']}."
    if first["event"] == "gap":
        return f"A gap in the events{where}: {first['reason']}."
    jobs = list(dict.fromkeys(event["job"] for event in events))
    verb = "failed" if "failed" in first["flags"] else _VERBS.get(first["event"], first["event"])
    whose = f" of {_code(first['owner'])}" if first["owner"] else ""
    times = f" ({len(events):,} times)" if len(events) > len(jobs) else ""
    if len(jobs) == 1:
        headline = f"Job {jobs[0]}{whose} {verb}{where}{times}"
    else:
        headline = f"{len(jobs):,} jobs{whose} {verb}{where}{times}: {_some(jobs, _MAX_JOBS)}"
    return ". ".join(filter(None, (headline, _where_they_ran(events), _outcome(events)))) + "."


def _where_they_ran(events: Sequence[Row]) -> str:
    hosts = Counter(event["host"] for event in events if event["host"])
    if not hosts:
        return ""
    listed = _some([_code(host) for host, _ in hosts.most_common()], _MAX_HOSTS)
    ran = f", after {span(events[0]['run_seconds'])}" if len(events) == 1 and events[0]["run_seconds"] else ""
    return f"{'Host' if len(hosts) == 1 else 'Hosts'} {listed}{ran}"


def _outcome(events: Sequence[Row]) -> str:
    first = events[0]
    if "failed" in first["flags"]:
        ends = Counter(
            f"exit code {event['exit_code']}" if event["exit_code"] else f"signal {event['exit_signal']}"
            for event in events
        )
        return f"Ended with {_some([end for end, _ in ends.most_common()], _MAX_REASONS)}"
    if "from_status" in first:
        return f"From status {first['from_status']} to {first['to_status']}"
    if "hold_code" not in first:
        return ""
    code = "Reason" if first["hold_code"] is None else f"Hold code {first['hold_code']}/{first['hold_subcode']}"
    # One example stands for the reasons that differ only in words with a digit, such as a slot or an amount.
    examples: dict[tuple[str, ...], str] = {}
    for reason, _ in Counter(event["hold_reason"] or "none given" for event in events).most_common():
        examples.setdefault(tuple(word for word in reason.split() if not re.search(r"\d", word)), reason)
    shown = _some([_code(clipped(reason, _REASON_LENGTH)) for reason in examples.values()], _MAX_REASONS)
    varied = len({event["hold_reason"] for event in events}) > len(examples)
    return f"{code}{', for example' if varied else ''}: {shown}"


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _code(text: str) -> str:
    """Text from a job's ad as a span of code, so that its owner can neither format it nor call the channel with it."""
    plain = re.sub(r"(?i)@(?=(channel|here|all|everyone)\b)", "@ ", printable(text).translate(_MARKUP))
    return f"`{plain.strip() or '-'}`"
