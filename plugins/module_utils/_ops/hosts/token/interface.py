"""The operation `token`, and what it says to people."""

from __future__ import annotations

from ...._base import human
from ...._declare.front_ends import Command
from ...._declare.operations import Operation
from ...._declare.views import OK, WARNING, Column, Table, View
from .renewing import keep_token
from .request import TokenRequest, TokenResult


def token_view(result: TokenResult, _request: TokenRequest, check: bool) -> View:
    subject = f"The token in {result['path']}"
    if result["renewed"]:
        done = "would be written" if check else "was proved and written" if result["proved"] else "was written"
        headline = f"A new token {done} to {result['path']}: {result['reason']}."
    elif result["reason"]:
        headline = f"{subject} stays, and its file {'would be' if check else 'was'} mended: {result['reason']}."
    else:
        headline = f"{subject} needs no renewal."
    row = {
        **result,
        "scopes": " ".join(result["scopes"]) or "all",
        "expires": human.local_time(result["expires"]) if result["expires"] else "never",
    }
    columns = [Column(key, key.capitalize()) for key in ("identity", "issuer", "scopes", "expires", "owner")]
    return View(headline, [Table("", [row], columns)], level=WARNING if result["ignored_because"] else OK)


TOKEN = Operation(
    "token",
    TokenRequest,
    TokenResult,
    run=keep_token,
    view=token_view,
    summary="Keep an HTCondor IDTOKEN in a file fresh",
    description=[
        "Runs where the signing key is, as the account that can read it, and needs only HTCondor's own tools there.",
        "It makes a token only when the present one is missing, damaged, expiring, or has another identity, issuer, "
        "key, lifetime or scopes. The file is replaced whole, with mode 0600. A wrong mode or owner is mended.",
        "Scopes, lifetime, key and owner that are not given stay as they are, so a renewal never widens a token.",
        "The token is in no result, diff or command line. The one that it replaces stays valid until it expires.",
    ],
    writes=True,
    main_key="path",
)
TOKEN_COMMAND = Command(
    "token",
    TOKEN.preset(omit=("issuer", "new_token")),
    "Make a token, or renew it if it is due",
    arguments=("identity",),
    examples=[
        (
            "Keep a token for a monitor that may only read",
            "poolops token monitor@example.org --scopes READ --lifetime 30d --path /etc/monitor/token --owner monitor",
        ),
    ],
)
