"""The words for a job that no slot takes."""

from __future__ import annotations

from collections.abc import Callable

from ....._base.human import count, listed, plural
from ..evidence import figure, request_name
from ..verdicts import Evidence
from .parts import Words, amount, continued, joined, lowering, machines, noun_for, sentence, values


def unmet(e: Evidence) -> Words:
    facts, changes = zip(*(_LACKS[lack["lack"]](lack) for lack in e["lacks"]))
    return sentence("; also, ".join(facts)), " ".join(dict.fromkeys(map(sentence, changes)))


def _size(e: Evidence) -> Words:
    resource, size = e["resource"], e.get("workable")
    request = f"it asks for {amount(resource, e['asked'], round_up=True)}"
    if not e["largest"]:
        advice = f"drop {request_name(resource)} with its clause, or add a machine that has {noun_for(resource)}"
        return f"{request}, and no slot has any", advice
    fact = f"{request}, and the largest slot has {amount(resource, e['largest'], noun=False)}"
    if e.get("meant") and size in (None, e["meant"]):
        return fact, f"that is likely a slip of the unit: ask for {amount(resource, e['meant'], noun=False)}"
    if not size:
        return fact, f"lower {request_name(resource)}"
    larger = ", since the larger slots are closed or would not take it" if size < e["largest"] else ""
    return fact, lowering(resource, size) + larger


def _missing(e: Evidence) -> str:
    return f"no slot has the attribute {e['attribute']}, which its clause `{e['clause']}` reads"


def _attributes(e: Evidence) -> Words:
    names = joined(e["attributes"], "or")
    advice = f"drop that clause, or have the right machines advertise {names} through STARTD_ATTRS"
    return _missing({**e, "attribute": names}), advice


def _devices(e: Evidence) -> Words:
    wish = f"{amount(e['devices'], e['asked'])} with `{e['clause']}`{values(e['values'], ', where its ')}"
    advice = f"ask less of the {noun_for(e['devices'])} in {e['attribute']}, or for fewer of them"
    return f"no slot has {wish}: {_nearest(e['nearest']) or 'none meets it'}", advice


def _own(e: Evidence) -> Words:
    others = "that attribute or " if len(e["values"]) == 1 else "those attributes or " if e["values"] else ""
    spellings = [f"write {meant} for {name}, if that is what was meant" for name, meant in e["spellings"].items()]
    fact = f"its clause `{e['clause']}` is not true on any slot{values(e['values'], ', since its ')}"
    return fact, spellings[0] if spellings else f"change {others}the clause"


_LACKS: dict[str, Callable[[Evidence], Words]] = {
    "size": _size,
    "attributes": _attributes,
    "devices": _devices,
    "own": _own,
    "requirements": lambda _: ("it has no Requirements, without which no job matches", "set them"),
    "value": lambda e: (
        f"no slot meets `{e['clause']}`{values(e['values'], ', where its ')}: {_nearest(e['nearest'])}",
        f"change `{e['clause']}` to what the slots offer, or add a machine that meets it",
    ),
    "ability": lambda e: (
        f"no slot supports {e['ability']}: none has {e['attribute']}",
        "set that up on some machines, or submit the job without it",
    ),
    "quotes": lambda e: (_missing(e), f'put {e["attribute"]} in quotes, as in "{e["attribute"]}"'),
    "spelling": lambda e: (
        f"{_missing(e)}; the likely spelling is {e['meant']}",
        f"write {e['meant']} for {e['attribute']} in its Requirements",
    ),
    "resource": lambda e: (
        f"it requests {e['written']}, which no slot has; the pool's resource is called {e['meant']}",
        f"write request_{e['meant']} for request_{e['written']} in its submit file",
    ),
    "file_system": lambda e: (
        f'it transfers no files, and no slot that suits it shares its file system, FileSystemDomain "{e["domain"]}"',
        "turn file transfer on, with should_transfer_files = YES and the files that it reads in transfer_input_files",
    ),
}


def _nearest(offers: list[Evidence]) -> str:
    def offered(e: Evidence) -> str:
        if "resource" in e:
            most = e["largest"]
            return (
                f"the largest has {amount(e['resource'], most)}" if most else f"none has any {noun_for(e['resource'])}"
            )
        if "extreme" in e:
            return f"the {e['extreme']} {e['attribute']} is {figure(e['number'])}"
        if not e.get("values"):
            return f"{e['attribute']} depends on the job" if "depends_on_the_job" in e else f"none has {e['attribute']}"
        others = [plural(e["other_values"], "other")] if e["other_values"] else []
        return f"their {e['attribute']} is {joined([*e['values'], *others], 'or')}"

    return joined([offered(offer) for offer in offers])


def combination(e: Evidence) -> Words:
    def wish(one: Evidence) -> str:
        what = amount(one["resource"], one["asked"], round_up=True) if "resource" in one else f"`{one['clause']}`"
        return f"{what} ({plural(one['slots'], 'slot')})"

    named = [*map(wish, e["clauses"]), *([plural(e["other_clauses"], "more clause")] if e["other_clauses"] else [])]
    reason = f"The pool offers each of {joined(named)}, but no slot offers {'both' if len(named) == 2 else 'them all'}"
    if e["nearest"]:
        rest = "the first" if len(named) == 2 else "all but the last"
        reason += f"; among those that offer {rest}, {_nearest(e['nearest'])}"
    sizes = [one for one in e["clauses"] if "resource" in one]
    changes = list(dict.fromkeys(lowering(one["resource"], one["workable"]) for one in sizes if one["workable"]))
    if len(sizes) < len(named) or not changes:
        changes.append("change another of these requirements" if sizes else "drop one of these clauses")
    return f"{reason}.", sentence(", or ".join([changes[0], *map(continued, changes[1:])]))


def closed(e: Evidence) -> Words:
    if "refusals" in e:
        return start(e)[0], "Find out why these machines take no jobs, and open or mend them."
    if "nodes" in e:
        hold = f"the open dedicated machines hold {count(e['nodes_that_fit'])}, and others are closed"
        advice = "Open the closed or draining machines, or lower machine_count."
        return f"It needs {plural(e['nodes'], 'node')} at once; {hold}.", advice
    how_many = e["machine_count"]
    names = ", ".join(e["machines"][:2]) + (f" and {count(how_many - 2)} more" if how_many > 2 else "")
    subject = "The only machine that fits it" if how_many == 1 else f"All {count(how_many)} machines that fit it"
    because = f" ({listed(e['reasons'], 2)})" if e["reasons"] else ""
    reason = f"{subject}, {names}, {'is' if how_many == 1 else 'are'} {' or '.join(e['states'])}{because}"
    if e["others_refuse_by"]:
        refusals = joined([f"`{clause}`" for clause in e["others_refuse_by"]])
        reason += f", and the other slots that it wants refuse it by {refusals}"
    wait = "Wait for the drain to end" if e["states"] == ["draining"] else "Wait for the work on it to end"
    return f"{reason}.", f"{wait}, or open {'it' if how_many == 1 else 'one'} now."


def start(e: Evidence) -> Words:
    total = e["slots"]

    def refusal(one: Evidence) -> str:
        share = f" on {plural(one['slots'], 'slot')}" if one["slots"] < total else ""
        if "constant" in one:
            return _constant(one) + share
        example = f" on {one['example']}" if one["slots"] > 1 else ""
        return f"START needs `{one['clause']}`{share}" + (
            f" ({values(one['values'])}{example})" if one["values"] else ""
        )

    parts = [*map(refusal, e["refusals"]), *(["there are more such clauses"] if e["other_clauses"] else [])]
    subject = "The only slot that it wants" if total == 1 else f"All {count(total)} slots that it wants"
    place = f", on {machines(e)}," if e["machine_count"] <= 2 else ""
    own = values(e["values"], "; the job's ")
    reason = f"{subject}{place} refuse{'s' * (total == 1)} it: {'; '.join(parts)}{own}."
    if own:
        return reason, "Change the job so that it meets START there, or change that START."
    return reason, "Nothing about the job helps: wait for those machines, or change START."


def _constant(e: Evidence) -> str:
    if e["attribute"] == "requirements":
        # HTCondor 25 puts the reason in the place of a broken slot's Requirements.
        return "the startd is shutting down" if e["constant"] == "false" else f"the slot is broken ({e['constant']})"
    if e["attribute"] == "start":
        return f"START is {e['constant']}"
    return f"START needs {e['clause'].removeprefix('MY.')}, which is {e['constant']}"


def rounding(e: Evidence) -> Words:
    resource, is_forced = e["resource"], e["knob"].startswith("MODIFY")
    asked, rounded, most = (amount(resource, e[key], key == "asked", key != "largest") for key in _SIZES)
    then = f"and the slot has {most}" if e["rounded"] > e["largest"] else "which its START refuses"
    reason = f"It asks for {asked}, but on {machines(e)}, {e['knob']}, `{e['rule']}`, makes that {rounded}, {then}."
    if is_forced:
        reason += " With MUST_MODIFY_REQUEST_EXPRS, the startd refuses it each time that it is matched."
    change = f"change {e['knob']} there"
    return reason, sentence(f"{lowering(resource, e['workable'])}, or {change}" if e["workable"] else change)


_SIZES = ("asked", "rounded", "largest")


def dynamic_slot(e: Evidence) -> Words:
    sizes = joined([amount(resource, size) for resource, size in e["sizes"].items()])
    reason = (
        f"It is matched with {machines(e)} in every cycle, and then refused: START needs `{e['clause']}`, which is "
        f"true of the partitionable slot and not of the job's own dynamic slot{f', with {sizes}' if sizes else ''}."
    )
    advice = "have START read what the job requests, as in TARGET.RequestMemory, or the machine's TotalMemory"
    raised = [f"raise {name} to {size}" for name, size in e["raised"].items()]
    return reason, sentence(", or ".join([advice, *raised]))


def unpublished(e: Evidence) -> Words:
    names = joined(e["attributes"])
    reason = (
        f"It is matched with {machines(e)} in every cycle, and then refused: START reads {names}, which the slot's ad "
        "gains only on its way to the collector. For the startd itself, START is not true."
    )
    return reason, f"Take {names} out of START there."


def access_point(e: Evidence) -> Words:
    facts = [f"it has no {joined(e['missing'], 'or')} to offer"] if e["missing"] else []
    facts += [f"it has {amount('memory', e['memory'])}"] if e["memory"] else []
    because = f": {joined(facts)}" if facts else ""
    own = values(e["values"], "; the job's ")
    reason = (
        f"It is a job of the {e['universe']} universe, and so runs on its access point, which does not meet its clause "
        f"`{e['clause']}`{because}{own}."
    )
    return reason, "Submit it without what asks for that, or in the vanilla universe."


def dedicated(e: Evidence) -> Words:
    if "scheduler" in e:
        reason = f'It is a parallel job, and no slot that fits it has DedicatedScheduler = "{e["scheduler"]}".'
        return reason, "Set DedicatedScheduler to that on some machines, and add it to their STARTD_ATTRS."
    most = e["nodes_that_fit"]
    reason = f"It needs {plural(e['nodes'], 'node')} at once, and the dedicated machines that fit it hold {count(most)}"
    return f"{reason} when empty.", f"Submit it with a machine_count of {most} or less."
