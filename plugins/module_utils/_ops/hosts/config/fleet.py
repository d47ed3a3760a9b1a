"""The operation `config_effect_info`: what one change does to the pool when many hosts get it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from ...._base.errors import InputError, PartialError, spelled
from ...._base.human import listed, plural
from ...._base.texts import clip
from ...._declare.kinds import Flag, Settings
from ...._declare.operations import Context, Operation
from ...._declare.options import option
from ...._declare.results import Doc
from ...._declare.views import OK, WARNING, View
from ...._io.pool.options import PoolOptions
from ...._model.policy.effects import BROKEN, Effect, Foreseen, Outlook
from ...._services.policy.in_the_pool import foresee_in_the_pool
from .foresight import quota_table

_MOST_SENTENCES = 10


def _previews(given: Mapping[str, Any]) -> Mapping[str, Any]:
    for host, preview in given.items():
        if not isinstance(preview, Mapping) or not preview.keys() & {"policy", "msg", "skipped"}:
            raise InputError(f"has for {host} something else than a result of the module config")
    return given


@dataclass(frozen=True)
class FleetRequest(PoolOptions):
    previews: Mapping[str, Any] = option(
        Settings.then(_previews),
        required=True,
        doc="By host, what M(poolops.htcondor.config) has returned in check mode, best with C(foresee=host).",
    )
    force: bool = option(Flag, False, doc="Fail only for a policy that is broken, whatever it would do to jobs.")


class FleetEffect(Effect):
    hosts: Annotated[list[str], Doc("The hosts that have told of it. It is empty for an effect on the whole pool.")]


class FleetResult(Foreseen):
    effects: Annotated[list[FleetEffect], Doc("What the change would do to jobs. Each is there once.")]
    previewed: Annotated[list[str], Doc("The hosts whose preview was whole.")]


def foresee_for_the_fleet(request: FleetRequest, context: Context) -> FleetResult:
    outlook = Outlook()
    effects: dict[str, FleetEffect] = {}
    lacks: dict[str, list[str]] = {}
    for host, preview in request.previews.items():
        outlook.changes += preview.get("policy", ())
        for one in preview.get("effects", ()):
            effects.setdefault(one["message"], {**one, "hosts": []})["hosts"].append(host)  # type: ignore[typeddict-item]
        is_told = any(one["is_refused"] for one in preview.get("effects", ()))
        failure = (
            [f"The preview failed: {clip(str(preview['msg']), 400)}"] if preview.get("msg") and not is_told else []
        )
        for sentence in (*preview.get("unforeseen", ()), *failure):
            lacks.setdefault(sentence, []).append(host)
    foresee_in_the_pool(request, outlook)
    result = FleetResult(
        effects=[*(FleetEffect(**one, hosts=[]) for one in outlook.effects), *effects.values()],
        quotas=outlook.quotas,
        unforeseen=[*outlook.unforeseen, *(f"{listed(hosts, 3)}: {sentence}" for sentence, hosts in lacks.items())],
        previewed=[host for host, one in request.previews.items() if "policy" in one and not one.get("msg")],
    )
    for sentence in _some(result["unforeseen"]):
        context.warn(sentence)
    refused = [one for one in result["effects"] if one["kind"] == BROKEN or (one["is_refused"] and not request.force)]
    if refused:
        advice = "" if any(one["kind"] == BROKEN for one in refused) else f" If that is meant, set {spelled('force')}."
        raise PartialError(
            f"No host was changed. {' '.join(_some(list(map(_sentence, refused))))}{advice}", dict(result)
        )
    return result


def _some(sentences: list[str]) -> list[str]:
    more = len(sentences) - _MOST_SENTENCES
    return sentences[:_MOST_SENTENCES] + [f"And {more:,} more."] * (more > 0)


def _sentence(one: FleetEffect) -> str:
    return f"{listed(one['hosts'], 3)}: {one['message']}" if one["hosts"] else one["message"]


def _view(result: FleetResult, _request: FleetRequest, _check: bool) -> View:
    effects = sorted(result["effects"], key=lambda one: not one["is_refused"])
    is_grave = bool(effects) and effects[0]["is_refused"]
    hosts = plural(len(result["previewed"]), "host")
    gaps = " Not all of its effect was foreseen." if result["unforeseen"] else ""
    return View(
        f"The change was previewed on {hosts}.{gaps}",
        [quota_table(result)],
        _some(list(map(_sentence, effects))),
        WARNING if is_grave or gaps else OK,
    )


CONFIG_EFFECT_INFO = Operation(
    "config_effect_info",
    FleetRequest,
    FleetResult,
    run=foresee_for_the_fleet,
    view=_view,
    summary="Foresee what a change of many hosts' configuration does to the pool",
    description=[
        "Takes the previews of M(poolops.htcondor.config) from any number of hosts, and judges them together on the "
        "pool as it is. A C(START) that leaves a job other nodes when one host gets it may leave it none when all do.",
        "It fails for a policy that is broken, and without O(force) for one that would cost jobs or turn all of them "
        "away. A pool that cannot be read is no failure: RV(unforeseen) names what is missing.",
    ],
    added="0.3.0",
    main_key="effects",
)
