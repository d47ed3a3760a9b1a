"""Status documents with long lists, as release 0.1.0 stores them.

`python -m tests.export_sample PYTHON` makes the sample anew, with a Python in which commit d9ba003 is installed.
"""

import json
import subprocess
import sys
from pathlib import Path

from .glideins import finish, glidein
from .testbed import modules
from .testbed.ansible import environment
from .testbed.pool import Pool
from .testbed.search import OpenSearch

FILE = Path(__file__).with_name("data") / "export/version1.json"
INDEX = "sample_status"
BORN = 1735689600  # 2025-01-01
BUSY, ADOPTED = "slot1@busy.example.org", "slot1@adopted.example.org"
# Each is a slot, a start and a length. condor_status_to_es.py has listed the jobs of the first 120.
RUNS = [(ADOPTED, BORN + 600 * n, 100) for n in range(123)] + [(BUSY, BORN + 900 * n, 50 + n) for n in range(250)]
LISTED = 120


def restore(search, index):
    """Under another name for the index, which is all that is changed. Returns the sample."""
    sample = json.loads(FILE.read_text().replace(INDEX, index))
    for name, found in sample["indices"].items():
        search("PUT", name, {"mappings": found["mappings"]})
        lines = [line for key, source in found["documents"].items() for line in ({"index": {"_id": key}}, source)]
        assert not search("POST", f"{name}/_bulk?refresh=true", lines)["errors"]
    return sample


def make(python, search):
    def export():
        options = {"url": search.url, "backend": search.backend, "index": INDEX, "cursor_index": f"{INDEX}_cursors"}
        given = modules.arguments(**options, after="10000d", site_map={"example.org": "Home"})
        command = [python, *modules.command("status_export")[1:]]
        subprocess.run(command, input=given, text=True, env=environment(pool), cwd="/", check=True)

    with Pool(("ap1",), startd=False) as pool:
        pool.advertise([glidein(BUSY, BORN)])
        export()
        # The last of the listed jobs is still in the history, and the others have left it.
        jobs = finish(pool, RUNS[: LISTED - 1])
        (pool.folder / "spool/AP1/history").write_text("")
        jobs += finish(pool, RUNS[LISTED - 1 :])
        dates = {"DaemonStartTime": "2025-01-01T00:00:00", "LastHeardFrom": "2025-01-02T00:00:00"}
        script = {"Name": ADOPTED, "TotalCpus": 8, "jobs.finished": jobs[:LISTED], "claims.finished.Cpus": 24000.0}
        search("PUT", f"{INDEX}/_doc/{BORN + 21600}-{ADOPTED}?refresh", {**dates, **script})
        search("DELETE", f"{INDEX}_cursors")
        export()
    indices = {
        name: {"mappings": found["mappings"], "documents": search.documents(name)}
        for name, found in search("GET", f"{INDEX}*/_mapping").items()
    }
    FILE.write_text(json.dumps({"jobs": jobs, "indices": indices}) + "\n")


if __name__ == "__main__":
    with OpenSearch() as started:
        make(sys.argv[1], started)
