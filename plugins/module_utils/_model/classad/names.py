"""Attribute names: which are valid, and which never leave the collection."""

from __future__ import annotations

import re

from ..._base.errors import InputError, excerpt

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,254}")
_KEYWORDS = {"true", "false", "undefined", "error", "is", "isnt", "my", "target", "parent"}
# Whoever knows a claim id can take over the claim.
_SECRETS = {"claimid", "claimids", "claimidlist", "childclaimids", "pairedclaimid", "capability", "transferkey"}
# Ansible reads keys that begin with _ansible_ or __ansible as instructions.
_HIDDEN_PREFIXES = ("_condor_priv", "_ansible_", "__ansible")


def is_hidden(name: str) -> bool:
    lower = name.lower()
    return lower in _SECRETS or lower.startswith(_HIDDEN_PREFIXES)


def attribute_name(name: object) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(f"{excerpt(name)} is not an attribute name: use ASCII letters, digits and _, no digit first")
    if name.lower() in _KEYWORDS:
        raise InputError(f"{name} is a word of the ClassAd language, not an attribute name")
    if is_hidden(name):
        raise InputError(f"{name} is a private attribute, which is never read or written")
    return str(name)
