"""The command from outside: its help, its exit codes and its metrics. watcher.py has those of `poolops watch`."""

import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from ..testbed.ansible import environment
from ..testbed.command import COMMAND, Terminal, poolops


def offered():
    """By command, the words that need no flag, and each flag's choices, default and environment variable."""
    names = [name for name in re.findall(r"^  ([a-z]+) ", _help(), re.MULTILINE) if name != "watch"]
    with ThreadPoolExecutor(2) as executor:
        return {name: _flags(text) for name, text in zip(names, executor.map(_help, names), strict=True)}


def _help(*command):
    return poolops(*command, "--help", env=environment(COLUMNS=2000)).stdout


def _flags(text):
    flags = {}
    for entry in re.findall(r"^  (-.*(?:\n {6,}.*)*)", text, re.MULTILINE):
        usage = re.split(r"\s{2,}", entry)[0]
        facts = {"choices": choices[0].split("|")} if (choices := re.search(r"\w+(?:\|\w+)+", usage)) else {}
        for fact, pattern in (("default", r"Default: (.*?)\.(?: |$)"), ("environment", r"Environment: (\w+)")):
            facts |= {fact: found[1]} if (found := re.search(pattern, entry)) else {}
        facts |= {"needs no flag": True} if "It needs no flag" in entry else {}
        flags.update(dict.fromkeys(re.findall(r"(?:^|, )(--?[a-z][a-z-]*)", usage), facts))
    return flags


def metrics(pool):
    """Each metric's type, and the labels of its series."""
    text = poolops("health", "--prometheus", env=environment(pool), code=None).stdout
    return {
        name: {"type": kind, "series": re.findall(rf"^{name}(\{{.*\}}|) ", text, re.MULTILINE)}
        for name, kind in re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE)
    }


def exit_codes(pool, reach):
    """No run changes a job. The last of `reach`'s collectors is down."""
    env, down = environment(pool), ["--collectors", reach["collectors"][-1], "--timeout", "2"]
    write = ["edit", "--owners", "bob", "Note=1"]
    runs = {
        "it did what was asked": ["jobs"],
        "there was nothing to do": ["release", "999", "--yes"],
        "it failed": ["jobs", *down],
        "the command line is wrong": ["jobs", "--no-such-flag"],
        "a change needs --yes": write,
        "health is critical": ["health", "--expected", "schedd:gone", *down],
        "health could not check": ["health", "--no-such-flag"],
    }
    codes = {case: poolops(*words, env=env, code=None).returncode for case, words in runs.items()}
    codes["the plan was declined"] = Terminal(*write, env=env).wait_for("[y/N]").type("n").exit_code()
    asked = Terminal(*write, env=env).wait_for("[y/N]")
    asked.process.send_signal(signal.SIGINT)
    codes["it was interrupted"] = asked.exit_code()
    with subprocess.Popen([COMMAND, "jobs"], env=env, stdout=subprocess.PIPE) as unread:
        unread.stdout.close()
    return {**codes, "its reader has ended": unread.returncode}
