"""Running the command `poolops`, with or without a terminal."""

import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import sys
import termios

COMMAND = os.environ.get("POOLOPS_TEST_COMMAND") or os.path.join(os.path.dirname(sys.executable), "poolops")

# For how many seconds the command may be silent at a terminal
_PATIENCE = 90


def poolops(*words, env, code=0, cwd=None):
    """Its stdout and stderr. It must end with `code`, unless that is None, and without a traceback."""
    done = subprocess.run(
        [COMMAND, *map(str, words)],
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert code in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    return done


def as_json(*words, env, code=0):
    return json.loads(poolops(*words, "--json", env=env, code=code).stdout)


class Terminal:
    """The command at a terminal. `screen` is all that it has printed so far."""

    def __init__(self, *words, env, columns=300):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen([COMMAND, *map(str, words)], env={**env, "TERM": "xterm"}, **streams)
        os.close(theirs)
        self.screen = ""

    def wait_for(self, text):
        while text not in self.screen:
            assert self._read(), f"it ended without {text!r}: {self.screen}"
        return self

    def type(self, line):
        os.write(self._ours, f"{line}\n".encode())
        return self

    def exit_code(self):
        while self._read():
            pass
        os.close(self._ours)
        assert "Traceback" not in self.screen, self.screen
        return self.process.wait()

    def _read(self):
        if not select.select([self._ours], [], [], _PATIENCE)[0]:
            self.process.kill()
            self.process.wait()
            raise AssertionError(f"it has printed nothing for {_PATIENCE} s, and has not ended: {self.screen}")
        try:
            more = os.read(self._ours, 65536)
        except OSError:  # the command has closed the terminal
            return False
        self.screen += more.decode(errors="replace")
        return bool(more)
