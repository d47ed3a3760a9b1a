"""The classad2 module, imported on first use."""

from __future__ import annotations

import functools
from typing import Any

from ..._base.errors import missing_library

REQUIREMENT = "htcondor>=24.0"

# A classad2.ClassAd, which only this package looks into
Ad = Any


@functools.cache
def classad() -> Any:
    try:
        import classad2
    except ImportError:
        raise missing_library("classad2", REQUIREMENT) from None
    return classad2
