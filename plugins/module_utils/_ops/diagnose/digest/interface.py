"""Tell the owners: the module owner_digest, the command `poolops digest` and the runbook tell_owners."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from email.headerregistry import Address
from typing import Annotated, Any, NamedTuple, TypedDict

from ...._base.errors import InputError, PartialError, PoolOpsError, excerpt, spelled
from ...._base.human import listed, plural
from ...._base.inputs import positive
from ...._declare.front_ends import Command, Runbook
from ...._declare.kinds import Duration, FilePath, Names, Raw, Text
from ...._declare.operations import Context, Operation
from ...._declare.options import Nested, option
from ...._declare.results import Doc
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._io.pool.options import BINDINGS, PoolOptions
from ...._io.pool.pool import Pool
from ...._io.pool.running import Reached, on_pool
from ...._model.cure import id_ranges
from ...._model.owner import Owner, labels
from ...._services.changelog.folder import default_folder
from ...._services.snapshot.recent import Bounds
from ...._services.snapshot.snapshot import Snapshot
from ..checks import idle_running, restart_loop
from ..checks.check import Examination, Need
from ..memory import Memory
from .letters import MOST_MATTERS, subject_of, text_of
from .mail import MailOptions, Post, RefusedError
from .matters import KINDS, Matter, matters, questions

DUE, SENT, NO_ADDRESS, FAILED = "due", "sent", "no_address", "failed"
_A_DAY = 86400


@dataclass(frozen=True)
class Thresholds(restart_loop.Limits, idle_running.Limits):
    """Those of health_info that concern an owner's jobs."""


def _interval(given: object) -> int:
    """Whoever writes 7 means days. As seconds, it would send a letter in every run."""
    if str(given).strip().replace(".", "").isdigit():
        raise InputError(f"{excerpt(given)} needs a unit, as in {given}d")
    return positive(Duration.parse(given))


@dataclass(frozen=True)
class DigestRequest(MailOptions, PoolOptions):
    owners: list[str] | None = option(
        Names, refuse_null=True, doc="Write only to these owners, named as V(kim) or as V(kim@example.org)."
    )
    exclude_owners: Sequence[str] = option(Names, absent=(), doc="Owners who get no letter, such as pilots' accounts.")
    remind_after: int = option(
        Raw.then(_interval, "DURATION"), "7d", doc="How long after a matter was told it is told again, if it lasts."
    )
    state_file: str | None = option(
        FilePath.then(str, "FILE"),
        question="A lasting file for what was told",
        doc="Where to remember what each owner was told. By default C(poolops/digest.json) in E(XDG_STATE_HOME), "
        "which by default is C(~/.local/state).",
    )
    greeting: str = option(Text, "Hello {owner},", doc="How a letter begins. C({owner}) stands for the owner's name.")
    signature: str = option(Text, "The administrators of your HTCondor pool", doc="How a letter ends.")
    thresholds: Thresholds = option(
        Nested(Thresholds),
        absent=Thresholds(),
        doc="As for M(poolops.htcondor.health_info): what loops and what idles.",
    )

    def __post_init__(self) -> None:
        self.check_login()


class MatterRow(TypedDict):
    kind: Annotated[str, Doc("V(held), V(unmatchable), V(looping) or V(wasteful).")]
    jobs: Annotated[int, Doc("The number of jobs.")]
    ids: Annotated[list[str], Doc("Their ids, or the first of very many.", sample=["ap1.example.org#12.0-9"])]


class Letter(TypedDict):
    owner: Annotated[str, Doc("The jobs' C(Owner), or their C(User) where two people have that name.")]
    to: Annotated[str | None, Doc("The address, or null if none is known.")]
    outcome: Annotated[
        str, Doc("V(sent); V(due) in check mode, or if the server failed before its turn; V(no_address); or V(failed).")
    ]
    error: Annotated[str | None, Doc("For V(failed), what the server said.")]
    subject: Annotated[str, Doc("The letter's subject.")]
    body: Annotated[str, Doc("Its text.")]
    matters: Annotated[list[MatterRow], Doc("What it is about.")]


class DigestResult(Reached):
    changed: bool
    letters: Annotated[list[Letter], Doc("One for each owner who has a matter that is due to be told.")]
    already_told: Annotated[int, Doc("The number of matters that last, and are not yet due again.")]


class _Draft(NamedTuple):
    """`keys` are those under which its matters are remembered."""

    letter: Letter
    to: Address | None
    keys: list[str]


def _key(matter: Matter) -> str:
    return json.dumps([matter.owner.user, matter.kind, matter.cause])


def _digest(pool: Pool, request: DigestRequest, context: Context) -> DigestResult:
    if not context.check:
        request.check_sending()
    found, homes = _read(pool, request)
    memory = Memory(request.state_file or str(default_folder().with_name("digest.json")), "owner_digest", int)
    with nullcontext() if context.check else memory.turn(request.timeout):
        now = int(time.time())
        # What was told by a clock that was far ahead is not kept back for ever.
        told = {key: at for key, at in memory.load().items() if abs(now - at) < request.remind_after}
        due = [matter for matter in found if _key(matter) not in told]
        drafts = list(_drafts(due, request, homes))
        result: DigestResult = {
            "changed": context.check and any(draft.to for draft in drafts),
            "letters": [draft.letter for draft in drafts],
            "already_told": len(found) - len(due),
        }
        if nowhere := [one.letter["owner"] for one in drafts if not one.to]:
            context.warn(
                f"No address is known for {listed(nowhere)}; see {spelled('mail_domain')} and {spelled('addresses')}."
            )
        if not context.check and any(draft.to for draft in drafts):
            try:
                _send(drafts, Post(request, request.timeout), memory, told)
            except PoolOpsError as error:
                raise PartialError(str(error), {**result, "changed": _has_sent(result)}) from None
            result["changed"] = True
    return result


def _has_sent(result: DigestResult) -> bool:
    return any(letter["outcome"] == SENT for letter in result["letters"])


def _read(pool: Pool, request: DigestRequest) -> tuple[list[Matter], Mapping[str, str]]:
    """The matters of the owners in scope, and each schedd's UID_DOMAIN."""
    pool.take_whole_pool()
    schedds = pool.schedds()
    snapshot = Snapshot(pool, schedds, questions=questions(request.thresholds), bounds=Bounds(_A_DAY))
    exam = Examination(snapshot, request.thresholds)
    found = matters(exam)
    for lack in (*exam.lacks(Need.ANALYSIS), *exam.lacks(Need.RECENT)):
        if not lack.ruled_out:
            pool.incomplete.add("the letters", "may lack matters", lack.reason)

    def is_named(owner: Owner, names: Sequence[str]) -> bool:
        return not owner.spellings().isdisjoint(names)

    wanted = [one for one in found if request.owners is None or is_named(one.owner, request.owners)]
    return [one for one in wanted if not is_named(one.owner, request.exclude_owners)], snapshot.replies.answers[
        "uid_domain"
    ]


def _drafts(due: Sequence[Matter], request: DigestRequest, homes: Mapping[str, str]) -> Iterator[_Draft]:
    by_owner: dict[Owner, list[Matter]] = {}
    for matter in sorted(due, key=lambda matter: (matter.owner, -matter.total)):
        by_owner.setdefault(matter.owner, []).append(matter)
    called = labels(by_owner)
    for owner, own in by_owner.items():
        is_known, to = request.entry_of(owner, {homes[job[0]] for matter in own for job in matter.jobs})
        if is_known and not to:
            continue
        some = sorted(own[:MOST_MATTERS], key=lambda matter: KINDS.index(matter.kind))
        letter: Letter = {
            "owner": called[owner],
            "to": to.addr_spec if to else None,
            "outcome": DUE if to else NO_ADDRESS,
            "error": None,
            "subject": subject_of(some),
            "body": text_of(owner.name, some, len(own) - len(some), request.greeting, request.signature),
            "matters": [{"kind": one.kind, "jobs": one.total, "ids": id_ranges(one.jobs)} for one in some],
        }
        yield _Draft(letter, to, [_key(matter) for matter in some])


def _send(drafts: Sequence[_Draft], post: Post, memory: Memory, told: dict[str, int]) -> None:
    """A letter is noted once the server has it. So a killed run skips nobody, and at most one letter comes twice."""
    # With a file that cannot be written, every run would send its first letter again.
    memory.save(told)
    with closing(post):
        for letter, to, keys in drafts:
            if to is None:
                continue
            try:
                post.send(to, letter["subject"], letter["body"])
            except RefusedError as error:
                letter["outcome"], letter["error"] = FAILED, str(error)
                continue
            letter["outcome"] = SENT
            told.update(dict.fromkeys(keys, int(time.time())))
            memory.save(told)
    if refused := [one.letter for one in drafts if one.letter["outcome"] == FAILED]:
        addresses = listed([letter["to"] for letter in refused])
        raise PoolOpsError(f"The mail server refused the letter to {addresses}: {refused[0]['error']}")


def _stats(result: DigestResult) -> dict[str, Any]:
    outcomes = Counter(letter["outcome"] for letter in result["letters"])
    return {
        **{name: outcomes[name] for name in (SENT, DUE, NO_ADDRESS, FAILED)},
        "already_told": result["already_told"],
    }


def _view(result: DigestResult, _request: DigestRequest, check: bool) -> View:
    letters, figures = result["letters"], _stats(result)
    told = [f"{'Would send' if check else 'Sent'} {plural(figures[DUE if check else SENT], 'letter')}"]
    told = told if letters else ["There is nothing new to tell any owner"]
    if unsent := figures[FAILED] + (0 if check else figures[DUE]):
        told.append(f"{plural(unsent, 'letter')} could not be sent")
    if figures[NO_ADDRESS]:
        told.append(f"No address is known for {plural(figures[NO_ADDRESS], 'owner')}")
    if result["already_told"]:
        told.append(f"{plural(result['already_told'], 'matter was', 'matters were')} told before")
    outcome = Column("outcome", "Letter", lambda word: "has no address" if word == NO_ADDRESS else word)
    columns = [Column("owner", "Owner"), Column("to", "To"), outcome, Column("subject", "Subject")]
    texts = [
        line
        for letter in (letters if check else ())
        for line in (f"--- To {letter['to'] or letter['owner']}: {letter['subject']}", "", *letter["body"].split("\n"))
    ]
    table = Table("Letters", letters, [*columns, Column("error", below=True)])
    return View(f"{'. '.join(told)}.", [table], texts[:-1], WARNING if unsent else OK)


DIGEST = Operation(
    "owner_digest",
    DigestRequest,
    DigestResult,
    run=on_pool(_digest),
    view=_view,
    summary="Write to the owners of held, unmatchable, looping and wasteful jobs",
    description=[
        "Sends each owner one plain letter, with the cause of each matter, the jobs' ids, and the C(condor_*) command "
        "or submit line that mends it. It needs only READ, and changes no job. Check mode gives the letters.",
        "Holds that somebody asked for are left out. Jobs are wasteful if they run and use nearly nothing, or if "
        "several like jobs among the latest 2,000 runs of a schedd used less than a quarter of their memory.",
        "A matter is an owner and a cause. It is told once, also when more jobs join it, and again after "
        "O(remind_after). A letter has up to ten, and the rest follow in the next run. A killed run skips nobody.",
    ],
    requirements=[BINDINGS],
    writes=True,
    support={"diff_mode": ("none", "RV(letters) has the text.")},
    added="0.3.0",
    main_key="letters",
)
DIGEST_COMMAND = Command(
    "digest",
    DIGEST,
    "Write to the owners of held, unmatchable, looping and wasteful jobs",
    examples=[
        ("Read the letters", "poolops digest --mail-domain example.org --check"),
        (
            "From cron, send them",
            "poolops digest --mail-domain example.org --sender help@example.org --smtp-host mail.example.org --yes -q",
        ),
    ],
)
TELL_OWNERS = Runbook(
    "tell_owners",
    DIGEST,
    "Write to the owners of jobs that need attention",
    survey=("owners", "exclude_owners", "addresses", "remind_after", "state_file", "greeting", "signature"),
    stats=_stats,
)
