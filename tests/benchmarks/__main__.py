"""`make bench`: each figure beside its baseline. docs/performance.md gives the method."""

import importlib
import sys
from pathlib import Path

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "\ndef main():" in path.read_text())


def main():
    wanted = sys.argv[1:] or NAMES
    if unknown := set(wanted) - set(NAMES):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {' '.join(NAMES)}")
    for name in wanted:
        print(f"\n## {name}", flush=True)
        importlib.import_module(f".{name}", __package__).main()


if __name__ == "__main__":
    main()
