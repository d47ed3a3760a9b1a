"""A real mail server on loopback, with TLS and a login."""

import contextlib
import email
import email.policy
import ssl
from types import SimpleNamespace

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from .pool import free_ports

USER, PASSWORD = "poolops", "s3cr3t-value"


class _Inbox:
    """`letters` are those that it took. `before` is called with each address, and may give a refusal."""

    def __init__(self):
        self.letters, self.before = [], lambda address: None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if refusal := self.before(address):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        text = message.get_content().replace("\r\n", "\n")
        self.letters.append(SimpleNamespace(to=envelope.rcpt_tos, headers=message, text=text))
        return "250 OK"


@contextlib.contextmanager
def mail_server(folder, security="starttls"):
    """Gives the inbox, whose `options` are those with which owner_digest reaches it."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "mail-ca.pem")

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login.decode(), login.password.decode()) == (USER, PASSWORD), handled=False)

    settings = {
        "starttls": {"tls_context": context, "require_starttls": True, "authenticator": check, "auth_required": True},
        "tls": {"ssl_context": context, "authenticator": check, "auth_require_tls": False},
        "none": {},
    }
    inbox, [port] = _Inbox(), free_ports(1)
    inbox.options = {"smtp_host": "127.0.0.1", "smtp_port": port, "smtp_security": security, "sender": "help@pool.test"}
    if security != "none":
        inbox.options |= {"smtp_ca_file": str(folder / "mail-ca.pem"), "smtp_user": USER, "smtp_password": PASSWORD}
    server = Controller(
        inbox, "127.0.0.1", port, server_hostname="mail.pool.test", ready_timeout=60, **settings[security]
    )
    server.start()
    try:
        yield inbox
    finally:
        server.stop()
