"""A search server's indices and a schedd's histories, saved and put back."""

import json

from ..glideins import glidein
from ..testbed import modules
from ..testbed.ansible import environment

INDEX = "frozen_status"
HISTORIES = ("spool/AP1/history", "spool/epoch_history")
SLOT = "slot1@glidein_1@wn1.example.org"


def advertise(pool, name, started):
    pool.advertise([glidein(name, started, GLIDEIN_Site='"Big-Cluster"', Arch='"X86_64"', Rack='"r7"')])


def export(pool, search, index, **options):
    indices = {"index": index, "snapshot_index": f"{index}_snapshots", "cursor_index": f"{index}_cursors"}
    sites = {"Big-Cluster": {"site": "Big", "country": "DE", "institution": "Example University"}}
    options = {"url": search.url, "backend": search.backend, "site_map": sites, "extra_attributes": "Rack", **options}
    result = modules.call("status_export", environment(pool), **indices, **options)
    assert not result["failed"], result
    return result


def save(pool, search):
    return {
        "templates": {
            found["name"]: found["index_template"]
            for found in search("GET", "_index_template")["index_templates"]
            if INDEX in found["name"]
        },
        "indices": {
            name: {"mappings": found["mappings"], "documents": search.documents(name)}
            for name, found in search("GET", f"{INDEX}*/_mapping").items()
        },
        "histories": {name: (pool.folder / name).read_text().replace(str(pool.folder), "/pool") for name in HISTORIES},
    }


def restore(saved, pool, search, index):
    """Under another name for the index, which is all that is changed."""
    saved = json.loads(json.dumps(saved).replace(INDEX, index))
    for name, template in saved["templates"].items():
        search("PUT", f"_index_template/{name}", template)
    for name, found in saved["indices"].items():
        search("PUT", name, {"mappings": found["mappings"]})
        lines = [line for key, source in found["documents"].items() for line in ({"index": {"_id": key}}, source)]
        assert not search("POST", f"{name}/_bulk?refresh=true", lines)["errors"]
    for name, text in saved["histories"].items():
        (pool.folder / name).write_text(text)
    return {name: found["documents"] for name, found in saved["indices"].items()}
