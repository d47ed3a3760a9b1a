"""`make record`: plays scenes on real daemons, and keeps all that the daemons then tell, for the fast tests."""

import importlib
import sys

POOLS = ("lived_in", "sick", "partial", "finished", "stories", "troubled", "accounted", "turned_away", "downtime")

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(POOLS):
        sys.exit(f"There is no recording {', '.join(sorted(unknown))}; the choice is among {', '.join(POOLS)}.")
    for name in sys.argv[1:] or POOLS:
        importlib.import_module(f"{__package__}.{name}").record()
