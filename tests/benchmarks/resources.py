"""resources.py REPORT COMMAND...: runs the command, and writes its CPU seconds and peak megabytes to REPORT."""

import os
import sys

_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    report.write(f"[{usage.ru_utime + usage.ru_stime}, {usage.ru_maxrss / 1024}]")
sys.exit(os.waitstatus_to_exitcode(status))
