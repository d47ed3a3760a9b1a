"""Ansible's way into a host of the test bed. `ansible_host` is the process that started it."""

import subprocess
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: testbed
short_description: A host of the test bed
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(ConnectionBase):
    transport = "testbed"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        enter = ["sh", Path(__file__).parents[1] / "enter.sh", str(self._play_context.remote_addr)]
        shell = ["PYTHONPATH=/srv/shortcuts", "sh", "-c", cmd]
        done = subprocess.run([*enter, *shell], input=in_data or b"", capture_output=True, check=False)
        if done.returncode == 255:
            raise AnsibleConnectionFailure(done.stderr.decode())
        return done.returncode, done.stdout, done.stderr

    def put_file(self, in_path, out_path):
        self.exec_command(f"cat > '{out_path}'", Path(in_path).read_bytes())

    def fetch_file(self, in_path, out_path):
        Path(out_path).write_bytes(self.exec_command(f"cat '{in_path}'")[1])

    def close(self):
        pass
