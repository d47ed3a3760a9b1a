# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The event source for the webhook of `poolops watch`.

ansible-rulebook has a webhook source of its own only from 1.2.1. That one takes no batches, and cannot be told by a
variable whether to use TLS.
"""

from __future__ import annotations

import asyncio
import hmac
import ssl
from typing import Any

from aiohttp import web

DOCUMENTATION = r"""
short_description: Receive the events of poolops watch
description:
  - Listens for the webhook of C(poolops watch). Each event, also each of a batch, is given to the rules as C(payload).
options:
  host:
    description: The address to listen on.
    type: str
    default: 127.0.0.1
  port:
    description: The port to listen on.
    type: int
    default: 5000
  token:
    description: The watcher's C(webhook_token).
    type: str
    required: true
  certfile:
    description: A certificate in PEM form. With it, the source speaks HTTPS.
    type: str
  keyfile:
    description: The certificate's key, unless that is in the same file.
    type: str
"""

EXAMPLES = r"""
- poolops.htcondor.watcher:
    port: 5000
    token: "{{ POOLOPS_WEBHOOK_TOKEN | string | tojson }}"
"""


def _tls(certfile: str | None, keyfile: str | None) -> ssl.SSLContext | None:
    if not certfile:
        if keyfile:
            raise ValueError("A key is given but no certificate. Give both for HTTPS, or neither for HTTP.")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certfile, keyfile or None)
    except OSError as error:
        files = f"{certfile} and {keyfile}" if keyfile else certfile
        raise ValueError(f"No certificate with its key can be read from {files}: {error}") from None
    return context


async def main(queue: asyncio.Queue[Any], args: dict[str, Any]) -> None:
    """Serves until ansible-rulebook cancels it."""
    token = str(args.get("token", "")).strip()
    if not token:
        raise ValueError("The token is empty. Give the one that the watcher has as webhook_token.")

    async def receive(request: web.Request) -> web.Response:
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(offered, f"Bearer {token}".encode()):
            raise web.HTTPUnauthorized(text="The token is not that of the rulebook.")
        try:
            body = await request.json()
        except ValueError:
            body = None
        events = body if isinstance(body, list) else [body]
        if not all(isinstance(event, dict) for event in events):
            raise web.HTTPBadRequest(text="The body is neither an event nor a list of events in JSON.")
        headers = {name: value for name, value in request.headers.items() if name.lower() != "authorization"}
        for event in events:
            await queue.put({"payload": event, "meta": {"endpoint": request.path[1:], "headers": headers}})
        return web.Response()

    tls = _tls(args.get("certfile"), args.get("keyfile"))
    application = web.Application()
    application.router.add_post("/{path:.*}", receive)
    runner = web.AppRunner(application)
    await runner.setup()
    try:
        await web.TCPSite(runner, args.get("host") or "127.0.0.1", int(args.get("port", 5000)), ssl_context=tls).start()
        await asyncio.Future()
    finally:
        await runner.cleanup()
