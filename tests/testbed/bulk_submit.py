"""Submits thousands of clusters, where a condor_submit for each would take minutes.

Its input is JSON: [[token folder, schedd, [[submit description, count], ...]], ...]. It prints the clusters' ids.
"""

import contextlib
import io
import json
import os
import sys

import htcondor2

for tokens, name, clusters in json.load(sys.stdin):
    # A process keeps its security session, and so its identity.
    if child := os.fork():
        if os.waitpid(child, 0)[1]:
            sys.exit(f"Submitting with {tokens} failed.")
        continue
    htcondor2.param["SEC_TOKEN_DIRECTORY"] = htcondor2.param["SEC_TOKEN_SYSTEM_DIRECTORY"] = tokens
    schedd = htcondor2.Schedd(htcondor2.Collector().locate(htcondor2.DaemonType.Schedd, name))
    # The bindings of 24.0.24 need two letters or more after `queue`, and print what they submit.
    with contextlib.redirect_stdout(io.StringIO()):
        ids = [schedd.submit(htcondor2.Submit(f"{text}\nqueue {count:02}")).cluster() for text, count in clusters]
    print(*ids, flush=True)
    os._exit(0)
