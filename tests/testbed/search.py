"""A real OpenSearch on loopback, and a plain client for looking into it."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from .pool import free_ports, wait_for
from .programs import TestbedError, Throwaway, conda_environment, ends_with_us, unprivileged

# For each value of POOLOPS_TEST_OPENSEARCH, the name in the cache and the packages. 2.19 runs on no later Java.
VERSIONS = {
    "2": ("opensearch", ["opensearch=2.19", "openjdk>=17,<22"]),
    "3": ("opensearch-3", ["opensearch=3", "openjdk>=21,<26"]),
}
# These make the server start sooner and run slower: one compiler, no check of its own classes, the simplest collector.
QUICK_TO_START = (
    "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
    " -XX:-UseG1GC -XX:+UseSerialGC -XX:-AlwaysPreTouch -XX:+UseTransparentHugePages -Xmn192m"
)
UNUSED_MODULES = {
    *("aggs-matrix-stats", "geo", "ingest-geoip", "ingest-user-agent", "lang-expression", "parent-join"),
    *("percolator", "rank-eval", "repository-url", "search-pipeline-common", "test-delayed-aggs"),
}


def installation():
    version = os.environ.get("POOLOPS_TEST_OPENSEARCH") or "2"
    if version not in VERSIONS:
        raise TestbedError(f"POOLOPS_TEST_OPENSEARCH must be {' or '.join(VERSIONS)}, not {version}")
    return conda_environment(*VERSIONS[version])


def java_home():
    return installation() / "lib/jvm"


class Client:
    """It shares no code with the collection."""

    def __init__(self, url, backend="opensearch"):
        self.url, self.backend = url, backend

    def __call__(self, method, path, body=None):
        lines = isinstance(body, list)
        data = None if body is None else "".join(json.dumps(one) + "\n" for one in (body if lines else [body])).encode()
        headers = {"Content-Type": "application/x-ndjson" if lines else "application/json"}
        try:
            with urllib.request.urlopen(
                urllib.request.Request(f"{self.url}/{path}", data, headers, method=method)
            ) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise TestbedError(f"{method} {path}: {error.code} {error.read().decode()}") from None

    def documents(self, index):
        self("POST", f"{index}/_refresh")
        return {hit["_id"]: hit["_source"] for hit in self("GET", f"{index}/_search?size=10000")["hits"]["hits"]}

    def make_rolling(self, name, kind):
        """A "write alias", a "moving alias" that a rollover takes from the old index, or a "data stream"'s template."""
        if kind == "data stream":
            self("PUT", f"_index_template/{name}", {"index_patterns": [name], "data_stream": {}})
        else:
            alias = {"is_write_index": True} if kind == "write alias" else {}
            self("PUT", f"{name}-000001", {"aliases": {name: alias}})

    @contextlib.contextmanager
    def tidying(self, prefix):
        """Afterwards, deletes the data streams and the templates of the older kind whose names begin like this."""
        try:
            yield
        finally:
            self("DELETE", f"_data_stream/{prefix}*")
            for name in self("GET", "_template"):
                if name.startswith(prefix):
                    self("DELETE", f"_template/{name}")


class OpenSearch(Client, Throwaway):
    def __init__(self, java_options=QUICK_TO_START):
        """With `java_options=""` it is the server as installed, for benchmarks."""
        self._java_options = java_options
        self._ports = free_ports(2)
        super().__init__(f"http://127.0.0.1:{self._ports[0]}")
        self._prefix = installation()
        self._process = None

    def _set_up(self):
        self._lay_out()
        self.start()

    def _stop(self):
        self.kill()

    def _lay_out(self):
        """A home of its own, since it writes there."""
        installed = self._prefix / "libexec/opensearch"
        for name in ("bin", "config"):
            shutil.copytree(installed / name, self.folder / name)
        for name in ("lib", "agent"):
            if (installed / name).exists():
                (self.folder / name).symlink_to(installed / name)
        for name in ("plugins", "logs", "data", "tmp"):
            (self.folder / name).mkdir()
        left_out = shutil.ignore_patterns(*UNUSED_MODULES) if self._java_options else None
        shutil.copytree(installed / "modules", self.folder / "modules", ignore=left_out)
        settings = {
            "network.host": "127.0.0.1",
            "http.port": self._ports[0],
            "transport.port": self._ports[1],
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (self.folder / "config/opensearch.yml").write_text(json.dumps(settings))
        if owner := unprivileged():
            for path in (self.folder, *self.folder.rglob("*")):
                os.lchown(path, owner["user"], owner["group"])

    def start(self):
        with (self.folder / "output").open("w") as output:
            self._process = subprocess.Popen(
                [self.folder / "bin/opensearch"],
                cwd=self.folder,
                env={
                    "PATH": "/usr/bin:/bin",
                    "OPENSEARCH_JAVA_HOME": str(java_home()),
                    "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
                    "OPENSEARCH_JAVA_OPTS": f"-XX:-UsePerfData {self._java_options}",
                },
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=ends_with_us(signal.SIGKILL),
                **unprivileged(),
            )
        wait_for(self._is_up, "OpenSearch to start", 240)

    def kill(self):
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    @contextlib.contextmanager
    def frozen(self):
        os.killpg(self._process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self._process.pid, signal.SIGCONT)

    def cpu_seconds(self):
        """Its own statistics are up to a second old."""
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def _is_up(self):
        if self._process.poll() is not None:
            raise TestbedError(f"OpenSearch ended:\n{(self.folder / 'output').read_text()[-3000:]}")
        with contextlib.suppress(OSError, TestbedError):
            return self("GET", "_cluster/health?wait_for_status=yellow&timeout=1s")["status"] != "red"
        return False
