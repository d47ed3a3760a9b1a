"""The settings file: what people would type every time, and the pools that --pool chooses.

Nothing in it widens a write unasked. It takes no selection, limit or consent, and only a named pool says where to go.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..plugins.module_utils._base.errors import InputError, about_option, excerpt, spelling
from ..plugins.module_utils._base.human import listed
from ..plugins.module_utils._base.inputs import from_environment
from ..plugins.module_utils._base.texts import nearest
from ..plugins.module_utils._declare.front_ends import Command
from ..plugins.module_utils._declare.options import Option, parse_values
from ..plugins.module_utils._io.pool.options import Collectors
from ..plugins.plugin_utils._catalogue import COMMAND_SCOPES
from .given import read_text, structure

ENVIRONMENT = "POOLOPS_SETTINGS"
_FOR_ANY_POOL = (
    *("timeout", "thresholds", "mail_domain", "sender"),
    *("smtp_host", "smtp_port", "smtp_security", "smtp_user", "smtp_ca_file"),
)
_FOR_ONE_POOL = ("condor_token_file", "expected", "mute")
# At the top of the file, these would send every write somewhere else than to this host's schedd.
_WHERE = ("collectors", "schedds", "exclude_schedds")
_PATHS = ("condor_token_file", "smtp_ca_file")
# A flag adds to these, and replaces any other.
_ADDED_TO = ("expected", "mute", "exclude_schedds")
# Room for a thousand pools
_LARGEST = 1 << 20


@dataclass(frozen=True)
class Settings:
    """`usual` are the keys at the top of the file. They are for the pool that is reached without a flag."""

    path: Path
    usual: Mapping[str, Any] = field(default_factory=dict)
    pools: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def completed(self, given: Mapping[str, Any], options: Mapping[str, Option], pool: str | None) -> dict[str, Any]:
        """A flag wins over the named pool, that over the environment, and that over the top of the file."""
        own = self.pools.get(self._chosen(given, pool) or "", {})
        is_the_usual = not own and "collectors" not in given
        usual = {key: value for key, value in self.usual.items() if is_the_usual or key in _FOR_ANY_POOL}
        if from_environment("POOLOPS_CONDOR_TOKEN"):
            usual.pop("condor_token_file", None)
        # To `knobs`, expected are values and not daemons.
        taken = {name: one for name, one in options.items() if name != "expected" or "mute" in options}
        usual = {key: value for key, value in usual.items() if key in taken and not _is_in_environment(taken[key])}
        kept = _merged(usual, {key: value for key, value in own.items() if key in taken})
        used = {key: value for key, value in kept.items() if key not in given or key in (*_ADDED_TO, "thresholds")}
        with about_option(str(self.path)), spelling({}):
            parse_values(taken, used)
        return _merged(used, given)

    def _chosen(self, given: Mapping[str, Any], pool: str | None) -> str | None:
        """A pool is also known by its collectors, so that they are asked with its token and keep to its schedds."""
        if pool is None:
            with about_option("collectors"):
                typed = set(Collectors.parse(given["collectors"])) if "collectors" in given else None
            alike = [name for name, keys in self.pools.items() if set(keys["collectors"]) == typed]
            return alike[0] if len(alike) == 1 else None
        if "collectors" in given:
            raise InputError("--pool and --collectors both say where to go; give only one of them.")
        if pool not in self.pools:
            has = f"It has {listed(list(self.pools), 20)}." if self.pools else "Add it there under pools."
            raise InputError(
                f"--pool: {self.path} has no pool {excerpt(pool)}. {has} For a collector's address, give --collectors."
            )
        return pool


def _is_in_environment(declared: Option) -> bool:
    return bool(declared.env and from_environment(declared.env))


def _merged(weaker: Mapping[str, Any], stronger: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**weaker, **stronger}
    for key in weaker.keys() & stronger.keys():
        both = weaker[key], stronger[key]
        if key in _ADDED_TO:
            merged[key] = [item for some in both for item in (some if isinstance(some, list) else [some])]
        elif key == "thresholds" and all(isinstance(some, dict) for some in both):
            merged[key] = {**both[0], **both[1]}
    return merged


def with_settings(command: Command, given: Mapping[str, Any], pools: Sequence[str] | None) -> Mapping[str, Any]:
    """`pools` are the values of --pool. A command for this host reads no settings, so no slip in them can stop it."""
    if command.scope == "host":
        return given
    if pools and len(pools) > 1:
        raise InputError("--pool: is given more than once")
    return read_settings().completed(given, command.operation.options(), pools[0] if pools else None)


def read_settings() -> Settings:
    """The usual file need not exist. One that the environment names must."""
    named = from_environment(ENVIRONMENT)
    folder = os.environ.get("XDG_CONFIG_HOME", "")
    path = Path(os.path.expanduser(named or f"{folder if os.path.isabs(folder) else '~/.config'}/poolops/settings.yml"))
    if not named and not os.path.lexists(path):
        if os.path.lexists(misnamed := path.with_suffix(".yaml")):
            raise InputError(f"{misnamed} is not read; call it {path.name}.")
        return Settings(path)
    with about_option(str(path)):
        keys = _mapping(structure(read_text(str(path), _LARGEST), booleans=True))
        with about_option("pools"):
            pools = {name: _pool(name, own, path) for name, own in _mapping(keys.pop("pools", None)).items()}
        if misplaced := [key for key in _WHERE if key in keys]:
            raise InputError(
                f"{misplaced[0]} would change which jobs every command acts on. Put it into a named pool, as in "
                f"`pools: {{NAME: {{{misplaced[0]}: ...}}}}`, and choose that with --pool NAME."
            )
        return Settings(path, _checked(keys, ("pools", *_FOR_ONE_POOL, *_FOR_ANY_POOL), path), pools)


def _pool(name: str, given: object, path: Path) -> dict[str, Any]:
    with about_option(name):
        keys = _checked(_mapping(given), (*_WHERE, *_FOR_ONE_POOL, *_FOR_ANY_POOL), path)
        if "collectors" not in keys:
            raise InputError("has no collectors, and a named pool must say where it is")
        with about_option("collectors"):
            return {**keys, "collectors": Collectors.parse(keys["collectors"])}


def _mapping(value: object) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise InputError("must be lines of KEY: VALUE, with a space after each colon")
    return {str(key): one for key, one in (value or {}).items()}


def _checked(keys: Mapping[str, Any], known: tuple[str, ...], path: Path) -> dict[str, Any]:
    """An empty key is an error, since `schedds:` with its list lost would mean all schedds."""
    for key, value in keys.items():
        if key not in known:
            close = nearest(key, known, 1, 0.7)
            advice = f"Did you mean {close[0]}?" if close else f"There are {listed(known, len(known))}."
            raise InputError(f"{excerpt(key)} is no setting. {advice}")
        if value is None and key in (*_WHERE, *_PATHS):
            raise InputError(f"{key} is empty; give a value, or take the line out")
    paths = {key: os.path.expanduser(os.path.expandvars(str(keys[key]))) for key in _PATHS if key in keys}
    filled = {key: value for key, value in keys.items() if value is not None}
    return {**filled, **{key: str(path.parent / value) for key, value in paths.items()}}


def in_this_pool(pool: str, text: str) -> str:
    """Advice with --pool in its commands, which would otherwise act on this host's own pool when they are pasted."""

    def pointed(found: re.Match[str]) -> str:
        if COMMAND_SCOPES.get(found[1], "host") == "host":
            return found[0]
        return f"poolops {found[1]} --pool {shlex.quote(pool)}" + re.sub(r" --collectors [^\s`]+", "", found[2])

    return re.sub(r"(?:(?<=`)|(?<=: )|^)poolops ([a-z]+)(?![\w:])([^`]*)", pointed, text)
