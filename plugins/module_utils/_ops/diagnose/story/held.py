"""A held job: the cause, what a triage would do with it, and what mends it."""

from __future__ import annotations

import math
import re

from ...._base.human import duration, kilobytes, megabytes, plural
from ...._base.sizes import size_in_unit_of
from ...._model.job.holds import hold_name
from ...._model.job.status import HELD_ON_PURPOSE, SPOOLING_INPUT
from ...._model.job.triage_rules import MAX_ATTEMPTS, MEMORY_FACTOR, MEMORY_MAX
from ...._services.write.marks import ATTEMPTS
from .case import Case, Telling, starts_of
from .use import as_typed, memory_use, use_beside_request

_OUT_OF_DISK = 104
_ALLOWED = {46: "AllowedJobDuration", 47: "AllowedExecuteDuration"}
_POLICY = "Change the job so that this policy no longer holds it"
_JOB_POLICY = 3
_FILE = "Mend the file or folder that the reason names"
# By hold code: what to do before the release
_FIRST = {
    **dict.fromkeys((3, 5), "Change the job's own policy that the reason names, or else it holds the job again"),
    4: "Renew the job's credential",
    6: "See that the executable is there, may be run, and has a first line that names an interpreter on the machine",
    **dict.fromkeys((7, 8, 9, 10, 14, 22), _FILE),
    12: "See that the job makes each of its transfer_output_files, and that they can be written where they go",
    13: "See that each input file is there and can be read, or correct TransferInput",
    20: "Give the job a new DeferralTime",
    **dict.fromkeys((21, 26, 27), _POLICY),
    32: "Make the input smaller, or raise MaxTransferInputMB",
    33: "Make the output smaller, or raise MaxTransferOutputMB",
    **dict.fromkeys((35, 45), "Correct the job's container image"),
}


def held(case: Case) -> Telling:
    code, holds = int(case.number("HoldReasonCode")), int(case.number("NumHolds"))
    lead = f"{case.subject} {case.say('is', 'are')} held"
    if code == SPOOLING_INPUT:
        advice = "If the condor_submit that spools them has ended, submit again, and " + case.command("remove") + "."
        return Telling(f"{lead} until the input files have been spooled.", advice=advice)
    # The schedd counts a hold by an allowed duration or by periodic_hold again and again, until the shadow has exited.
    holds = min(holds, max(1, starts_of(case.ad))) if code in _ALLOWED else holds
    holds = 1 if case.ad["LastHoldReasonCode"] is None else holds
    told = "The schedd has counted {:,} holds in all." if code == _JOB_POLICY else "It has been held {:,} times in all."
    since = duration(max(0, case.now - case.number("EnteredCurrentStatus")))
    details = [
        f"It has been held for {since}, with code {code} ({hold_name(code)}). "
        + (told.format(holds) if holds > 1 else "This is its first hold.")
    ]
    ran = case.tries[-1].run.seconds if case.tries and case.number("NumJobStarts") else 0
    summary = f"{lead}: {case.text('HoldReason') or 'no reason is given'}."
    if case.rule and case.rule.raises_memory and case.number("MemoryUsage"):
        summary += f" {case.say('It', f'Job {case.label}')} used {memory_use(case)}."
    elif ran:
        details.append(f"In its last run it used {use_beside_request(case, ran)}.")
    triage, advice = _triage(case)
    return Telling(summary, (*details, triage), advice or _by_hand(case, code), "held")


def _triage(case: Case) -> tuple[str, str]:
    """What the default rules would do, and the advice that follows from that."""
    if case.rule is None:
        return "A triage with the default rules would leave it held.", ""
    flags, obstacle, would = [], "", "release it, since such an error may pass"
    if (attempts := int(case.number(ATTEMPTS))) >= MAX_ATTEMPTS:
        flags, obstacle = ["--max-attempts", str(attempts + 1)], f"it has been resubmitted {plural(attempts, 'time')}"
    purpose = "To try again"
    if case.rule.raises_memory:
        floor = max(case.number(name) for name in ("RequestMemory", "MemoryProvisioned", "MemoryUsage"))
        wanted, most = math.ceil(floor * MEMORY_FACTOR), size_in_unit_of("RequestMemory", MEMORY_MAX)
        if floor >= most:
            flags, obstacle = [*flags, "--memory-max", as_typed(wanted)], f"it gives no job over {megabytes(most)}"
        raised = megabytes(wanted if floor >= most else min(wanted, most))
        would = f"raise its memory to {raised}, as far as the slots and the policies allow, and release it"
        purpose = f"To run {case.say('it', 'them')} again with more memory"
    said = f"would leave it held, since {obstacle}" if obstacle else f'would {would} (the rule "{case.rule.name}")'
    return f"A triage with the default rules {said}.", f"{purpose}: {case.command('triage', *flags)}"


def _by_hand(case: Case, code: int) -> str:
    it = case.say("it", "them")
    if code in HELD_ON_PURPOSE:
        return f"That was asked for. To let {it} run: {case.command('release')}"
    if code in _ALLOWED and (allowed := int(case.number(_ALLOWED[code]))):
        return f"To allow {it} {duration(2 * allowed)}: {case.command('release', f'{_ALLOWED[code]}={2 * allowed}')}"
    is_of_disk = case.ad["HoldReasonSubCode"] == _OUT_OF_DISK or re.search(r"\bdisk\b", case.text("HoldReason"), re.I)
    if code in (21, 34) and is_of_disk:
        used = f"It used {kilobytes(case.most_disk)} of disk. " if case.most_disk and case.count == 1 else ""
        return f"{used}To run {it} again with more: {case.command('resubmit', '--raise-requests', 'RequestDisk=2')}"
    return f"{_FIRST.get(code, 'Mend what the reason names')}. Then: {case.command('release')}"
