"""The runbook for a fleet's tokens. Its playbook is playbooks/renew_tokens.yml."""

from __future__ import annotations

from dataclasses import dataclass

from ..._declare.front_ends import Runbook
from ..._declare.kinds import Line
from ..._declare.options import option
from ..._ops.hosts.token.interface import TOKEN


@dataclass(frozen=True)
class Renewal:
    signer: str | None = option(
        Line,
        variable="token_signer",
        question="The host with the signing key (empty for the central manager)",
        doc="The host that has the signing key; by default the first of the group C(central_managers).",
    )


RENEW_TOKENS = Runbook(
    "renew_tokens",
    TOKEN.preset(defaults={"prove_with": "collector"}, omit=("issuer", "new_token")),
    "Keep a token on each host fresh, signed on the central manager",
    survey=("hosts", "token_identity", "token_path", "token_scopes", "token_lifetime", "token_owner", "token_signer"),
    prefix="token_",
    own=Renewal,
    hosts="required",
    hand_written=True,
)
