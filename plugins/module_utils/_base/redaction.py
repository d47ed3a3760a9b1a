"""What a job's owner may keep secret, folded out of the reasons that HTCondor gives for a hold, removal or vacate."""

from __future__ import annotations

import re

HIDDEN = "<hidden>"

# After these, HTCondor or its job wrapper quotes a command line or an environment. Nothing marks where that ends.
_QUOTES = re.compile(
    r" with arguments |Create_Process\([^,]{0,500},|Failed to exec\(\d+\): "
    r"|(?:read|get|parse|insert|convert) (?:\w+ ){0,3}(?:arguments|args|environment)[^:]{0,60}: "
    r"|(?:arguments|environment) you specified \w+:? |after environment variable |with V1 syntax: "
    r"|(?:quote starting here|unescaped double-quote|quote and trailing characters): "
)
# How the starter ends a reason of code 6
_ERRNO = re.compile(r"(?:invalid interpreter \(\S{1,200}\) [a-z ]{1,50})?\(errno=\d+: '[A-Za-z /.-]{1,60}'\)")
_SECRET_NAME = r"(?i:token|secret|passw(?:or)?d|credential|(?:api|access|private)[_-]?key)"
_VALUE = r"""(?:"[^"]*"|'[^']*'|\S)+"""
# Up to a space, but for the punctuation of the sentence around it
_REST = r"""\S*[^\s'"),.:;|]"""
# Each is tried only on a text that holds the string before it, since a queue can have 100,000 different reasons.
_PARTS = [
    (needed, re.compile(pattern), replacement)
    for needed, pattern, replacement in [
        ("(with environment: ", r"(\(with environment: )(?:[^')]|'[^']*(?:'|$))*", rf"\1{HIDDEN}"),
        ("@", r"://(?:[^\s/:\[]*:(?!\d+[/?])\S{0,2000}|[^\s/?#]*)@", f"://{HIDDEN}@"),
        ("://", rf"(://[^\s?#]{{0,2000}}[?#]){_REST}", rf"\1{HIDDEN}"),
        # A file that is fetched from a URL has the query in its name, and a server may quote only the path.
        ("=", rf"(?<=[\w/])\?[\w.%&-]+={_REST}", f"?{HIDDEN}"),
        ("%3", rf"%3[Ff][\w.-]+(?:=|%3[Dd]){_REST}", f"?{HIDDEN}"),
        # A policy or a wrapper can put a job's arguments or environment into words of its own.
        ("--", rf"(?<![\w-])(--[\w-]+=|--[\w-]{{0,40}}{_SECRET_NAME} +){_VALUE}", rf"\1{HIDDEN}"),
        ("=", rf"({_SECRET_NAME}\w{{0,40}}=|\b[A-Z][A-Z0-9_]+=)(?![=?!]){_VALUE}", rf"\1{HIDDEN}"),
        ("Bearer ", r"(Bearer )[\w.~+/=-]{16,}", rf"\1{HIDDEN}"),
        ("eyJ", r"\beyJ[\w-]{8,}\.[\w.-]*", HIDDEN),
    ]
]


def without_secrets(text: str) -> str:
    """With arguments, environment, and the queries and passwords of URLs folded. Fold a text before it is cut short."""
    if quote := _QUOTES.search(text):
        errno = _ERRNO.findall(text, quote.end())
        text = text[: quote.end()] + HIDDEN + (f": {errno[-1]}" if errno else "")
    for needed, pattern, replacement in _PARTS:
        if needed in text:
            text = pattern.sub(replacement, text)
    return text
