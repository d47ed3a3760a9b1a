"""Importing the declaration that the catalogue names."""

from __future__ import annotations

import importlib
from typing import Any


def load(place: str) -> Any:
    """From a place such as _ops.query.jobs:JOBS."""
    module, _, attribute = place.partition(":")
    return getattr(importlib.import_module(f"..module_utils.{module}", __package__), attribute)
