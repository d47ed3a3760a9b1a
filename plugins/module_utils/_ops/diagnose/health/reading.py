"""Asking a pool's daemons, in two rounds: all collectors, then all schedds and negotiators."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ...._base.children import tell
from ...._base.errors import PoolOpsError
from ...._base.rows import Row
from ...._io.pool.accounts import Priorities, priorities
from ...._io.pool.daemons import Daemon
from ...._io.pool.discovery import choose_schedds
from ...._io.pool.options import split_address
from ...._io.pool.pool import Pool
from ...._io.pool.redundancy import Cover
from ...._io.pool.roster import Roll
from ...._io.pool.schedd import Schedd
from ...._services.snapshot.queues import read_queue
from ...._services.snapshot.slots import SlotAds
from ..why.explaining import ANALYSIS, explain
from .collectors import merged, own_ad, read_collector
from .facts import Facts, Silence, machine_of
from .load_checks import longest_cycle
from .queues import queue_facts
from .thresholds import Thresholds

# A negotiator answers nobody during a cycle. Its silence means something only if we wait for this many of its cycles.
_CYCLES_TO_WAIT = 10


class Survey(NamedTuple):
    """`extras` has, for each schedd, what the caller's own question gave."""

    facts: Facts
    schedds: Sequence[Daemon]
    slots: SlotAds
    accounts: dict[str, Priorities] | None
    extras: dict[str, Any]


def survey(pool: Pool, limits: Thresholds, also: Callable[[Schedd, SlotAds], Any] | None = None) -> Survey:
    """`also` runs in each schedd's child, so that a report need not ask a second time."""
    answers = pool.attempt(pool.collectors(), partial(read_collector, pool, limits))
    silences = [
        Silence("collector", name, split_address(name)[0], error, pool.cover_of(name) is Cover.CERTAIN)
        for name, error in pool.not_contacted.items()
        if name in pool.collector_names
    ]
    facts = replace(merged(answers, time.time()), silences=silences)
    slots = SlotAds([answer.slot_texts for answer in answers.values()])
    if not answers:
        ends = [token.expires for token in pool.options.tokens]
        expires = None if not ends or None in ends else max(end or 0 for end in ends)
        return Survey(replace(facts, token_expires=expires), [], slots, None, {})
    facts, schedds = _in_scope(pool, facts, {name: answer.roll for name, answer in answers.items()})
    return _ask_daemons(pool, limits, facts, slots, schedds, also)


def _in_scope(pool: Pool, facts: Facts, rolls: Mapping[str, Roll]) -> tuple[Facts, list[Daemon]]:
    """A schedd that is gone can be named in `schedds` and `exclude_schedds` like any other."""
    known = {collector: roll.schedds for collector, roll in rolls.items()}
    options = pool.options
    chosen, warnings = choose_schedds(
        known, pool.absent_schedds(rolls.values()), options.schedds, options.exclude_schedds
    )
    pool.warnings += warnings
    pool.not_contacted.update({schedd.name: schedd.absence for schedd in chosen if schedd.absence})
    names = {schedd.name for schedd in chosen}
    gone = [{**ads[0], "Name": name} for name, ads in facts.vanished_schedds.items()]
    facts = replace(
        facts,
        schedds=[ad for ad in facts.schedds if ad["Name"] in names],
        submitters=[ad for ad in facts.submitters if ad["ScheddName"] in names],
        absent_schedds=[schedd.name for schedd in chosen if schedd.absence],
        out_of_scope=[ad for ad in (*facts.schedds, *gone) if ad["Name"] not in names],
    )
    return facts, [schedd for schedd in chosen if not schedd.absence]


def _ask_daemons(
    pool: Pool,
    limits: Thresholds,
    facts: Facts,
    slots: SlotAds,
    schedds: Sequence[Daemon],
    also: Callable[[Schedd, SlotAds], Any] | None,
) -> Survey:
    # A host's negotiator and schedd often have the same name.
    negotiators = {
        f"negotiator {ad['Name']}": ad
        for ad in facts.negotiators
        if longest_cycle(ad) * _CYCLES_TO_WAIT <= pool.options.timeout
    }

    def ask(daemon: Daemon) -> Any:
        if daemon.name in negotiators:
            return own_ad(daemon, "negotiator"), priorities(daemon)
        # Told at once, since it shows that the schedd is alive even if its queue then takes too long.
        tell((daemon.name, own_ad(daemon, "schedd")))
        schedd = pool.connect(daemon)
        return (
            queue_facts(schedd, daemon, limits),
            read_queue(schedd, slots.asked_of_jobs),
            also and also(schedd, slots),
        )

    told: list[tuple[str, Row]] = []
    daemons = [*schedds, *(replace(Daemon.from_row(ad), name=name) for name, ad in negotiators.items())]
    answers = pool.attempt(daemons, ask, told.append)
    from_negotiators = {str(ad["Name"]): answers.pop(name) for name, ad in negotiators.items() if name in answers}
    silences = [
        Silence("schedd", str(ad["Name"]), machine_of(ad), pool.not_contacted[ad["Name"]])
        for ad in facts.schedds
        if ad["Name"] in pool.not_contacted
    ]
    # Many sites let nobody but daemons reach the negotiator, which is no reason to fail or to warn.
    silences += [
        Silence("negotiator", str(ad["Name"]), machine_of(ad), pool.not_contacted.pop(name))
        for name, ad in negotiators.items()
        if name in pool.not_contacted
    ]
    pool.contacted = [name for name in pool.contacted if name not in negotiators]
    facts = replace(
        facts,
        silences=[*facts.silences, *silences],
        own_schedd_ads={name: ad for name, ad in told if ad},
        own_negotiator_ads={name: ad for name, (ad, _) in from_negotiators.items() if ad},
        queues={name: queue for name, (queue, _, _) in answers.items()},
    )
    # If no negotiator was asked, the analysis asks for itself once it needs to.
    accounts = {name: records for name, (_, records) in from_negotiators.items()} if negotiators else None
    found = Survey(facts, schedds, slots, accounts, {name: extra for name, (_, _, extra) in answers.items()})
    try:
        idle = analyse(pool, found, {name: idle for name, (_, idle, _) in answers.items()})
    except PoolOpsError as error:
        return found._replace(facts=replace(facts, analysis_error=f"Idle jobs could not be analysed: {error}"))
    cut_short = [f"The analysis of idle jobs {one['reason']}." for one in pool.incomplete if one["source"] == ANALYSIS]
    return found._replace(facts=replace(facts, idle=idle, analysis_error=cut_short[0] if cut_short else None))


def analyse(pool: Pool, found: Survey, queues: dict[str, Any]) -> Any:
    """Why the idle jobs of these queues wait."""
    facts = found.facts
    dead = {one.name for one in facts.silences if one.daemon_type == "negotiator" and one.kind == "down"}
    running = [facts.own_negotiator_ads.get(ad["Name"], ad) for ad in facts.negotiators if ad["Name"] not in dead]
    return explain(pool, queues, found.slots, negotiators=running, accounts=found.accounts)
