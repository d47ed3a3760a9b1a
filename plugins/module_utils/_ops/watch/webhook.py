"""The webhook sink, and its messages for Slack and Mattermost, with one message for a burst of alike events."""

from __future__ import annotations

import http.client
import json
import re
import socket
import ssl
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import urlsplit

from ..._base.errors import InputError
from ..._base.rows import Row
from ..._base.table import printable
from ..._io.journal.ads import clipped
from ..._io.search.options import check_ca_cert
from .sinks import RefusedError, Sink, SinkError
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


# Bad request, too large, unprocessable. Any other status is about the address, the token or the receiver's health.
_REFUSALS = (400, 413, 422)
_TIMEOUTS = (408, 504)
# A server that finds a body too large may also close the connection while that is still being sent.
_CUT_OFF = (socket.timeout, ConnectionResetError, BrokenPipeError, ssl.SSLEOFError)
_MAX_FOLDED = 20_000


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET that succeeds, and take the token elsewhere."""

    def redirect_request(self, *_: Any) -> None:
        return None


class Webhook(Sink):
    """With a `batch`, the body is a list of events; without, one event. No message shows the URL, often a secret."""

    name = "webhook"

    def __init__(self, url: str, token: str | None, batch: int | None, ca_cert: str | None, timeout: int) -> None:
        if not re.fullmatch(r"https?://[!-.0-?A-~]+(/[!-~]*)?", url):
            raise InputError("--webhook: must be of the form https://host/path, without a password or spaces")
        self._headers = {"Content-Type": "application/json"}
        if token and token.strip():
            if not re.fullmatch("[!-~]+", token.strip()):
                raise InputError("The webhook's token holds spaces or characters that no token has.")
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        if ca_cert:
            check_ca_cert(ca_cert)
        secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca_cert))
        self._opener = urllib.request.build_opener(_NoRedirects, secure)
        self._url, self._listed, self._timeout = url, batch is not None, timeout
        self._secrets = [part for part in re.split("[/?&=]", url)[3:] if len(part) > 7]
        self._secrets += [token.strip()] if token and token.strip() else []
        self.batch_size = batch or 1

    def deliver(self, events: Sequence[Row]) -> None:
        request = urllib.request.Request(self._url, json.dumps(self._body(events)).encode(), self._headers)
        where = urlsplit(self._url).netloc
        try:
            self._opener.open(request, timeout=self._timeout).close()
        except urllib.error.HTTPError as error:
            with error:
                answer = f"{where}: {error}"
                if error.code in _REFUSALS:
                    raise RefusedError(answer + self._explanation(error)) from None
            wait = error.headers.get("Retry-After", "").strip()
            seconds = int(wait) if re.fullmatch("[0-9]{1,9}", wait) else None
            raise SinkError(answer, wait=seconds, overloaded=error.code in _TIMEOUTS) from None
        except (OSError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise SinkError(f"{where}: {cause}{_advice(cause)}", overloaded=isinstance(cause, _CUT_OFF)) from None

    def _body(self, events: Sequence[Row]) -> object:
        return events if self._listed else events[0]

    def _explanation(self, error: urllib.error.HTTPError) -> str:
        """The start of the answer, in which Slack says `no_text`, for example."""
        try:
            answer = " ".join(error.read(4096).decode(errors="replace").split())
        except (OSError, http.client.HTTPException):
            return ""
        # An error page may repeat the request.
        for secret in self._secrets:
            answer = answer.replace(secret, "...")
        lacks_text = not self.folds and re.search("no_text|invalid_payload|incoming_webhook", answer)
        advice = "; Slack and Mattermost need --webhook-text" if lacks_text else ""
        return f" ({answer[:200]}){advice}" if answer else ""


class ChatWebhook(Webhook):
    """The body is the first of some alike events, with their `count` and a `text` about them all."""

    folds = True

    def __init__(self, url: str, token: str | None, gathering: int, ca_cert: str | None, timeout: int) -> None:
        super().__init__(url, token, None, ca_cert, timeout)
        self.batch_size, self.gathering = _MAX_FOLDED, gathering

    def requests(self, batch: Sequence[Row]) -> list[Sequence[Row]]:
        return list(alike(batch))

    def _body(self, events: Sequence[Row]) -> object:
        return {**events[0], "count": len(events), "text": message(events)}


def _advice(cause: object) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ". Give --webhook-ca-cert the certificate of its authority, and use a name that its certificate has"
    if isinstance(cause, ssl.SSLError) and cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return ". It does not speak TLS: give it a certificate, or use http://"
    return ""
