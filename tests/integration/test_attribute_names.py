"""Every attribute that the code names is one that HTCondor knows: a misspelt one would only ever be undefined.

HTCondor's names are the strings in its installed programs, and the attributes of the ads that real daemons have sent.
"""

import ast
import functools
import re

import pytest

from ..recordings import recording
from ..recordings.__main__ import POOLS
from ..testbed.programs import CHECKOUT, condor_prefix, condor_version

_PROGRAMS = ("lib*/libcondor_utils*", "sbin/condor_*", "bin/condor_dagman", "libexec/condor/condor_job_router")
_NAME = re.compile(r"\b(?:[A-Z][a-z]+|DAG_?|GPUs|OCU)(?:[A-Z]+[a-z]+\d*_?)+[A-Za-z]*\b")
# These take the name of an attribute, in lower case.
_READERS = ("number", "string", "figure", "value_of")
# Daemons make names of others, as in RecentJobsStarted, BrokenSlotCpus and LastNegotiationCycleEnd0.
_COMPOSED = re.compile(
    r"(?:recent|child|offline|assigned|totalslot|brokenslot|machineattr)?(\w+?)(?:\d|_raw|provisioned|averageusage)?"
)
SINCE_24 = {
    *("BrokenSlot", "CannotSwitchPrimaryGroup", "CeilingLeaseExpiration", "EpochAdType", "FloorLeaseExpiration"),
    *("OCUWanted", "PriorityFactorLeaseExpiration", "ProjectName", "SlotBrokenReason", "TransformOnEvict"),
}
# The compiler has folded these into other strings or into code. HTCondor's source, bindings or manual has each.
NOT_AS_STRINGS = {
    *("AuthorizationSucceeded", "CreationTimestamp", "DockerImage", "GPUsMemoryUsage", "GPUsUsage", "JobCount"),
    *("JobIds", "JobMaterializeDate", "TotalPermissionDenied", "TotalSuccess"),
}
NO_ATTRIBUTES = {
    "the daemons' logs": r"(Collector|Gridmanager|JobRouter|Master|Negotiator|Shadow|Start|Starter)Log",
    "the end of names that are put together": "WaitTime",
    "a placeholder in glideins' configuration": "ResourceName",
    "ours": r"Poolops\w*",
    "what sites and glideins add": r"Chirp\w+|Glidein\w+|MachineAttrApel\w+",
    "the runtimes that sites ask for": r"MaxRuntime|RequestRuntime|MaxWallTime(Mins)?",
    "examples in the documentation": r"MaxHours|RequestMemroy|WantScratch",
    "other programs' words": r"ApiKey|OpenSearch",
}


@functools.cache
def known_names():
    paths = {path.resolve() for pattern in _PROGRAMS for path in condor_prefix().glob(pattern)}
    # Whole strings only: SuccessExitCode is the end of JobSuccessExitCode, and no attribute.
    # The names of the hold codes stand in one string: Unspecified = 0,UserRequest = 1,...
    strings = (re.findall(rb"[\0,]([A-Za-z]\w{2,60})(?=\0| = \d)", path.read_bytes()) for path in paths)
    names = {name.decode().lower() for some in strings for name in some}
    for name in POOLS:
        names.update(re.findall(r'(?:"|\\n)(\w+) = ', recording.contents(name).lower()))
    return names


def is_known(name):
    names = known_names()
    return name.lower() in names or _COMPOSED.fullmatch(name.lower())[1] in names


def names_in_the_code():
    """Each with a file that has it. Docstrings and the code's own classes are left out."""
    found, own = {}, set()
    for path in (CHECKOUT / "plugins/module_utils").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        own.update(node.name for node in nodes if isinstance(node, ast.ClassDef))
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes)) and id(node) not in prose:
                found.update(dict.fromkeys(_NAME.findall(str(node.value).removeprefix("b'")), path.name))
            elif isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in _READERS:
                texts = [one.value for one in node.args if isinstance(one, ast.Constant) and isinstance(one.value, str)]
                found.update(dict.fromkeys(texts, path.name))
    return {name: file for name, file in found.items() if name not in own}


def test_every_attribute_that_is_named_exists():
    excused = re.compile(
        "|".join([*NO_ATTRIBUTES.values(), *NOT_AS_STRINGS, *(SINCE_24 if condor_version() < (25,) else ())]), re.I
    )
    unknown = {name: file for name, file in names_in_the_code().items() if not is_known(name)}
    # The beginning of names that are put together, such as LastNegotiationCycle
    parts = {name for name in unknown if sum(one.startswith(name.lower()) for one in known_names()) > 1}
    assert {name: file for name, file in unknown.items() if name not in parts and not excused.fullmatch(name)} == {}


@pytest.mark.parametrize("name", ["SuccessExitCode", "NumJobStart", "RecentJobsStartd"])
def test_a_name_that_is_nearly_right_is_not_known(name):
    assert not is_known(name)
