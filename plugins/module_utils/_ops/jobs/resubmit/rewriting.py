"""New values for a job's list of sites and for its arguments, made from the old ones."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...._base.errors import InputError, PoolOpsError, excerpt

SITE = re.compile(r"T\d_[A-Za-z0-9][\w-]*", re.ASCII)
_URL = re.compile(r"roots?://[\w.:@\[\]-]+(?:/[\w./~%+=?&:@-]*)?", re.ASCII)

# Args has words without quoting. In Arguments, single quotes group, and two of them inside stand for one.
_WORDS = {"Args": re.compile(r"[^ \t\r\n]+"), "Arguments": re.compile(r"(?:[^ \t\r\n']|'[^']*')+")}


class Obstacle(PoolOpsError):
    """Why one job is skipped."""


def with_sites(sites: str, add: Sequence[str], remove: Sequence[str]) -> str:
    """The list as it is, if it names the same sites."""
    old = sites.replace(",", " ").split()
    new = [site for site in old if site not in remove] + [site for site in add if site not in old]
    if old and not new:
        raise Obstacle("remove_sites would leave it no site")
    return sites if new == old else ",".join(new)


def with_redirector(arguments: str, syntax: str, redirector: str) -> str:
    """Only the word after -x changes: all others keep their very spelling."""
    if syntax == "Arguments" and arguments.count("'") % 2:
        raise Obstacle("its Arguments have a quote that is not closed")
    words = list(_WORDS[syntax].finditer(arguments))
    # HTCondor writes a quoted -x without its quotes, but an edit need not.
    flags = {"-x", "'-x'"} if syntax == "Arguments" else {"-x"}
    pieces, position, found, awaited = [], 0, False, False
    for word in words:
        if awaited:
            pieces += [arguments[position : word.start()], redirector]
            position = word.end()
        awaited = not awaited and word[0] in flags
        found |= awaited
    text = "".join(pieces) + arguments[position:]
    if found and not awaited:
        return text
    return " ".join(filter(None, [text.rstrip(" \t"), "" if found else "-x", redirector]))


def redirector_url(text: str) -> str:
    url = text.strip()
    if not _URL.fullmatch(url):
        raise InputError(f"{excerpt(text)} is no root:// URL")
    return url if url.endswith("/") else f"{url}/"


def redirector_word(text: str, default: str | None) -> str:
    """What follows -x, for a URL or a site name."""
    site = text.strip()
    if "://" in site:
        return redirector_url(text)
    if not SITE.fullmatch(site):
        raise InputError(f"{excerpt(text)} is neither a root:// URL nor a site name such as T2_US_MIT")
    if default is None:
        raise InputError("a site name needs default_redirector, the root:// URL through which sites are reached")
    return f"{default}/store/test/xrootd/{site}"
