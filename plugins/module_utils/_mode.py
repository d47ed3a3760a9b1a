"""How Ansible asks for a write to be run."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    check: bool = False
    diff: bool = False
