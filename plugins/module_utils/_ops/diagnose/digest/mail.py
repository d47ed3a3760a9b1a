"""Whom a letter goes to, and sending it by SMTP."""

from __future__ import annotations

import re
import smtplib
import ssl
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from ...._base.errors import InputError, PoolOpsError, excerpt, spelled
from ...._base.inputs import one_line
from ...._declare.kinds import Choice, FilePath, Integer, Line, Secret, Settings, Text
from ...._declare.options import option
from ...._model.owner import Owner, domain_of

_DOMAIN = r"[A-Za-z0-9](?:[A-Za-z0-9.-]{0,251}[A-Za-z0-9])?"
_LOCAL_PART = r"\w[\w+'-]*(?:\.[\w+'-]+)*"
_ADDRESS = re.compile(rf"(?:(?P<name>[^<>@]*?) *<)?(?P<address>{_LOCAL_PART}@{_DOMAIN})(?(name)>)")
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def _address(given: object) -> Address:
    """kim@example.org, or Kim Lee <kim@example.org>"""
    match = _ADDRESS.fullmatch(one_line(str(given)).strip().removeprefix("mailto:"))
    if not match or not match["address"].isascii():
        raise InputError(f"{excerpt(given)} is not one mail address, such as kim@example.org")
    user, _, domain = match["address"].partition("@")
    return Address((match["name"] or "").strip('" '), user, domain)


def _addresses(given: Mapping[object, object]) -> dict[str, Address | None]:
    return {str(name).strip(): _address(one) if str(one or "").strip() else None for name, one in given.items()}


def _domain(given: str) -> str:
    if not re.fullmatch(_DOMAIN, domain := given.strip().removeprefix("@")):
        raise InputError(f"{excerpt(given)} is not a domain, such as example.org")
    return domain


def _host(given: str) -> str:
    if not re.fullmatch(rf"{_DOMAIN}\.?|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*", given.strip()):
        raise InputError(f"{excerpt(given)} is not a host's name or address; a port goes into {spelled('smtp_port')}")
    return given.strip()


def _port(port: int) -> int:
    if not 0 < port < 2**16:
        raise InputError(f"{port} is no port")
    return port


@dataclass(frozen=True)
class MailOptions:
    mail_domain: str | None = option(
        Text.then(_domain, "DOMAIN"),
        env="POOLOPS_MAIL_DOMAIN",
        doc=[
            "The letter for the owner kim goes to kim at this domain.",
            "That holds only for users of this domain or of their schedd's C(UID_DOMAIN): a kim from elsewhere is "
            "another person, and needs an entry in O(addresses).",
        ],
    )
    addresses: Mapping[str, Address | None] = option(
        Settings.then(_addresses, "OWNER=ADDRESS"),
        absent={},
        doc=[
            "Addresses by owner, as V(kim) or as V(kim@example.org). They win over O(mail_domain). An empty one means "
            "that this owner gets no letter.",
            "No address is ever taken from a job's ad, such as its C(NotifyUser).",
        ],
    )
    sender: Address | None = option(
        Text.then(_address, "ADDRESS"),
        env="POOLOPS_MAIL_SENDER",
        doc="Whom the letters are from, and replies go to, such as V(Research Computing <help@example.org>).",
    )
    smtp_host: str | None = option(Text.then(_host, "HOST"), env="POOLOPS_SMTP_HOST", doc="The mail server.")
    smtp_port: int | None = option(
        Integer.then(_port), env="POOLOPS_SMTP_PORT", doc="By default 587, 465 or 25, as O(smtp_security) has it."
    )
    smtp_security: str | None = option(
        Choice(*_PORTS),
        env="POOLOPS_SMTP_SECURITY",
        doc="By default V(starttls). With it or V(tls), the server's certificate is checked, and nothing is sent in "
        "clear. V(none) is for a relay that needs no login.",
    )
    smtp_ca_file: str | None = option(
        FilePath.then(str, "FILE"), doc="The authorities to trust for that certificate, in place of the system's."
    )
    smtp_user: str | None = option(Line.then(str, "NAME"), env="POOLOPS_SMTP_USER", doc="The name to log in with.")
    smtp_password: str | None = option(Secret, env="POOLOPS_SMTP_PASSWORD", doc="The password of O(smtp_user).")

    def check_login(self) -> None:
        if (self.smtp_user is None) != (self.smtp_password is None):
            raise InputError(
                f"Give both {spelled('smtp_user')} and {spelled('smtp_password')}, or neither.", "smtp_user"
            )
        if self.smtp_user and self.smtp_security == "none":
            raise InputError(
                f"{spelled('smtp_security')}: with none, the password would be sent in clear.", "smtp_security"
            )
        if not f"{self.smtp_user}{self.smtp_password}".isascii():
            raise InputError(
                "The login can have only ASCII characters, since Python's SMTP sends no others.", "smtp_user"
            )

    def check_sending(self) -> None:
        if missing := [spelled(name) for name in ("smtp_host", "sender") if not getattr(self, name)]:
            raise InputError(f"Sending needs {' and '.join(missing)}. Check mode shows the letters without.")
        if not (self.mail_domain or self.addresses):
            raise InputError(f"Say where the letters go, in {spelled('mail_domain')} or {spelled('addresses')}.")

    def entry_of(self, owner: Owner, home_domains: Collection[str]) -> tuple[bool, Address | None]:
        """Whether the options say anything of this owner, and the address unless they are to get no letter."""
        is_local = domain_of(owner.user).lower() in {"", *map(str.lower, (*home_domains, self.mail_domain or ""))}
        for name in (owner.user, *([owner.name] if is_local else [])):
            if name in self.addresses:
                return True, self.addresses[name]
        if is_local and self.mail_domain and re.fullmatch(_LOCAL_PART, owner.name, re.ASCII):
            return True, Address("", owner.name, self.mail_domain)
        return False, None


class RefusedError(PoolOpsError):
    """The server does not take this letter, and may take others."""


class Post:
    """It connects at the first letter. Close it afterwards."""

    def __init__(self, options: MailOptions, timeout: float) -> None:
        self._options, self._timeout = options, timeout
        self._security = options.smtp_security or "starttls"
        self._where = options.smtp_host or "", options.smtp_port or _PORTS[self._security]
        self._server: smtplib.SMTP | None = None

    def send(self, to: Address, subject: str, text: str) -> None:
        sender = self._options.sender or to
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = sender, to, subject
        message["Date"], message["Message-ID"] = formatdate(localtime=True), make_msgid(domain=sender.domain)
        # So that no notice of absence comes back
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(text, cte="quoted-printable")
        try:
            self._connected().send_message(message, sender.addr_spec, [to.addr_spec])
        except smtplib.SMTPRecipientsRefused as error:
            raise RefusedError(_reply(*error.recipients[to.addr_spec])) from None
        except smtplib.SMTPDataError as error:
            raise RefusedError(_reply(error.smtp_code, error.smtp_error)) from None
        except OSError as error:
            raise PoolOpsError("The mail server {}:{} {}".format(*self._where, _explained(error))) from None

    def _connected(self) -> smtplib.SMTP:
        """Many servers take only so many letters in a session, and then hang up."""
        with suppress(OSError):
            if self._server and self._server.noop()[0] == 250:
                return self._server
        self.close()
        options = self._options
        try:
            context = ssl.create_default_context(cafile=options.smtp_ca_file)
        except OSError as error:
            raise InputError(f"{spelled('smtp_ca_file')} cannot be read: {error.strerror or error}") from None
        # Without a name for the greeting, smtplib would look one up, which can take long.
        name = options.sender.domain if options.sender else None
        if self._security == "tls":
            self._server = smtplib.SMTP_SSL(*self._where, name, timeout=self._timeout, context=context)
        else:
            self._server = smtplib.SMTP(*self._where, name, timeout=self._timeout)
        if self._security == "starttls":
            self._server.starttls(context=context)
        if options.smtp_user:
            self._server.login(options.smtp_user, options.smtp_password or "")
        return self._server

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            with suppress(OSError):
                server.quit()
            server.close()


def _reply(code: int, text: bytes | str) -> str:
    return f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"[:300]


def _explained(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"has a certificate that is not trusted: {error.verify_message}. See {spelled('smtp_ca_file')}."
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return f"refused the login: {_reply(error.smtp_code, error.smtp_error)}"
    if isinstance(error, smtplib.SMTPResponseException):
        return f"refused us: {_reply(error.smtp_code, error.smtp_error)}"
    if isinstance(error, (smtplib.SMTPNotSupportedError, ssl.SSLError)):
        return f"does not go with {spelled('smtp_security')} or the login: {error}"
    return f"cannot be reached: {error.strerror or error}"
