"""`make generate`: write all that follows from the declarations. With --check, only name the files that are stale."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from . import reference
from .declarations import CHECKOUT
from .plugins import plugin_files
from .roles import role_files
from .runbooks import runbook_files


def stale(files: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {
        name: text for name, text in files if not (CHECKOUT / name).exists() or (CHECKOUT / name).read_text() != text
    }


def main(check: bool) -> int:
    found = 0
    # The reference is made from the plugins' files, so it comes last.
    for files in (plugin_files, runbook_files, role_files, reference.files):
        for name, text in stale(files()).items():
            print(f"{'stale' if check else 'wrote'}: {name}")
            found += 1
            if not check:
                (CHECKOUT / name).write_text(text)
    return int(check and found > 0)


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
