"""What mends a finding: a module with its options, and the same as a command that can be pasted."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._declare.options import flag_of
from .job.id_sets import merged

# So that the command stays one that a terminal takes, and within the default of max_jobs
MOST_RANGES, MOST_JOBS = 60, 1000
# For each module that acts on a host, the runbook for each state
_RUNBOOKS = {
    "node": {"closed": "close_node", "open": "open_node", "empty": "node_maintenance"},
    "schedd": {"closed": "close_schedd", "open": "open_schedd"},
}
_JOB_COMMANDS = {"held": "hold", "released": "release", "absent": "remove", None: "edit"}
# A name comes from an ad, and Ansible takes some names for patterns, or for the controller.
_ONE_HOST = re.compile(r"(?!(?:all|ungrouped|localhost)\Z)\w[\w.-]{0,252}", re.ASCII)
_SCHEDD = re.compile(r"\w[\w.@+-]*", re.ASCII)

# A schedd's name, a cluster and a proc
Job = tuple[str, int, int]


class Cure(NamedTuple):
    """One that acts on a host is to be run on its `hosts`. The `jobs` of one for the module `job` become its ids."""

    module: str
    options: Mapping[str, Any]
    jobs: Sequence[Job] = ()
    hosts: Sequence[str] = ()

    @property
    def is_for_hosts(self) -> bool:
        return self.module in _RUNBOOKS

    def with_ids(self) -> Cure:
        return Cure(self.module, {"ids": id_ranges(self.jobs), **self.options}) if self.jobs else self

    def command(self) -> str | None:
        """It shows its plan first: `poolops` then asks, and a runbook does nothing until --check is taken away."""
        options = dict(self.with_ids().options)
        if self.is_for_hosts:
            hosts = ",".join(name for name in self.hosts if _ONE_HOST.fullmatch(name))
            words = ["ansible-playbook", f"poolops.htcondor.{_RUNBOOKS[self.module][options.pop('state')]}"]
            for name, value in {"hosts": hosts, **options}.items():
                text = _text(value)
                words += ["-e", f"poolops_{name}={json.dumps(text) if ' ' in text else text}"]
            return shlex.join([*words, "--check"]) if hosts else None
        ids = [text.rpartition("#") for text in options.get("ids", ())]
        if len(ids) > 1 and len({schedd for schedd, _, _ in ids}) == 1 and ids[0][0]:
            options.update(ids=[job for _, _, job in ids], schedds=ids[0][0])
        words = ["poolops", _JOB_COMMANDS[options.pop("state", None)] if self.module == "job" else self.module]
        for name, value in options.items():
            if isinstance(value, Mapping):
                words += [word for key, one in value.items() for word in (flag_of(name), f"{key}={one}")]
            else:
                words += [flag_of(name)] if value is True else [flag_of(name), _text(value)]
        return shlex.join(words)


def joined(cures: Sequence[Cure]) -> Cure:
    """One for the subjects of a finding together: the first, with the jobs and hosts of those that are like it."""

    def settings(cure: Cure) -> object:
        return cure.module, {name: value for name, value in cure.options.items() if name != "machines"}

    first = cures[0]
    alike = [cure for cure in cures if settings(cure) == settings(first)]
    machines = sorted({name for cure in alike for name in cure.options.get("machines", ())})
    options = {**first.options, **({"machines": machines} if machines else {})}
    jobs, hosts = {job for cure in alike for job in cure.jobs}, {name for cure in alike for name in cure.hosts}
    return Cure(first.module, options, sorted(jobs), sorted(hosts))


def id_ranges(jobs: Iterable[Job]) -> list[str]:
    """As the option `ids` takes them, such as ap1#12.0-9. Of very many jobs, only the first."""
    by_schedd: dict[str, list[tuple[int, int, int]]] = {}
    for schedd, cluster, proc in sorted(job for job in jobs if _SCHEDD.fullmatch(job[0]))[:MOST_JOBS]:
        by_schedd.setdefault(schedd, []).append((cluster, proc, proc))
    return [
        f"{schedd}#{cluster}.{first}" + (f"-{last}" if last > first else "")
        for schedd, spans in by_schedd.items()
        for cluster, first, last in merged(spans)
    ][:MOST_RANGES]


def jobs_in(ranges: Iterable[str]) -> int:
    """How many jobs the ranges of `id_ranges` name."""
    procs = [text.rpartition(".")[2].split("-") for text in ranges]
    return sum(int(ends[-1]) - int(ends[0]) + 1 for ends in procs)


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else "true" if value is True else str(value)
