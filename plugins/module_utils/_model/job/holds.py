"""Why jobs are held, in words that many jobs share."""

from __future__ import annotations

import re
from functools import lru_cache

from ..._base.redaction import HIDDEN, without_secrets
from ..._base.texts import ERROR_CODE

# HTCondor's own names, as in a job's NumHoldsByReason
_CODE_NAMES = {
    0: "Unspecified",
    1: "UserRequest",
    2: "GlobusGramError",
    3: "JobPolicy",
    4: "CorruptedCredential",
    5: "JobPolicyUndefined",
    6: "FailedToCreateProcess",
    7: "UnableToOpenOutput",
    8: "UnableToOpenInput",
    9: "UnableToOpenOutputStream",
    10: "UnableToOpenInputStream",
    11: "InvalidTransferAck",
    12: "TransferOutputError",
    13: "TransferInputError",
    14: "IwdError",
    15: "SubmittedOnHold",
    16: "SpoolingInput",
    17: "JobShadowMismatch",
    18: "InvalidTransferGoAhead",
    19: "HookPrepareJobFailure",
    20: "MissedDeferredExecutionTime",
    21: "StartdHeldJob",
    22: "UnableToInitUserLog",
    23: "FailedToAccessUserAccount",
    24: "NoCompatibleShadow",
    25: "InvalidCronSettings",
    26: "SystemPolicy",
    27: "SystemPolicyUndefined",
    28: "GlexecChownSandboxToUser",
    29: "PrivsepChownSandboxToUser",
    30: "GlexecChownSandboxToCondor",
    31: "PrivsepChownSandboxToCondor",
    32: "MaxTransferInputSizeExceeded",
    33: "MaxTransferOutputSizeExceeded",
    34: "JobOutOfResources",
    35: "InvalidDockerImage",
    36: "FailedToCheckpoint",
    37: "EC2UserError",
    38: "EC2InternalError",
    39: "EC2AdminError",
    40: "EC2ConnectionProblem",
    41: "EC2ServerError",
    42: "EC2InstancePotentiallyLostError",
    43: "PreScriptFailed",
    44: "PostScriptFailed",
    45: "SingularityTestFailed",
    46: "JobDurationExceeded",
    47: "JobExecuteExceeded",
    48: "HookShadowPrepareJobFailure",
    49: "CannotSwitchPrimaryGroup",
}

_HOST = r"[\w.-]*\w"
_TIME_UNIT = r"(?:ns|[uµμ]s|ms|[hms])"
# In order. What says where or how much is folded; what says what went wrong stays. Each pattern is tried only on
# a reason that holds the text before it, since a queue can have 100,000 different reasons.
_PARTICULARS = [
    (needed, re.compile(pattern), replacement)
    for needed, pattern, replacement in [
        (" with arguments ", f" with arguments {HIDDEN}", ""),
        # Pelican's signature, and HTCondor's wrapping of a transfer plugin's error
        ("(Version: ", r" \(Version: [^()]*\)", ""),
        (" HOSTNAME: ", r" HOSTNAME: \S+", ""),
        (" GLIDEIN_SITE: ", r" GLIDEIN_SITE: \S+", ""),
        ("( URL file", r" ?\( URL file = [^|]*?\)\|*", ""),
        ("|Error: ", r"Details: Error from [^|]*\|Error: +", "Details: "),
        ("to receive", r"; (?:SHADOW|STARTER)(?: at \S+)? failed to receive file\(s\) from \S+$", ""),
        ("since start", r" \([^()]{0,40}since start\)", ""),
        ("cache ", r" \(cache (?:hit|miss)\)|, cache (?:hit|miss)", ""),
        ("://", r"\b[a-z][a-z0-9+]{0,15}://(?:\(\.\.\.Path\.\.\.\)|[^\s'\"),;|])+(?<!:)", "<url>"),
        ("<", r"<\[?[0-9a-f.:]+\]?:\d+[^>\s]*>", "<host>"),
        ("[", r"\[[0-9a-f]*:[0-9a-f:.]+\](?::\d+)?", "<host>"),
        ("@", rf"(?:slot\d|glidein_)[\w-]*(?:@{_HOST})+", "<slot>"),
        ("B/s", r"\b\d+(?:\.\d+)? ?[kKMGT]?i?B/s", "<speed>"),
        ("/", r"(?<![^\s'\"(=])(?!i/o\b|I/O\b|HTTP/)[\w.~+-]*/[^\s'\"(),;|:]+", "<path>"),
        (":\\", r"\b[A-Z]:\\[^\s'\"(),;|:]+", "<path>"),
        (" file ", r"((?:reading from|writing to|write to) file) (?!<)[^\s:]+", r"\1 <path>"),
        ("@", rf"(execution point|Error from) {_HOST}(?:@{_HOST})+", r"\1 <slot>"),
        ("@", rf"(?<![\w.-]){_HOST}(?:@{_HOST})+", "<name>"),
        (".", r"\d(?<!\w\d)\d{0,2}(?:\.\d{1,3}){3}(?::\d+)?", "<host>"),
        ("", rf"(access point|execution point|execute host|submit host) (?!<|using |while ){_HOST}", r"\1 <host>"),
        ("", rf"(Error from|resolve host:|lookup) {_HOST}(?=:| on |$| \()", r"\1 <host>"),
        (".", r"(?<![\w.-])[\w-]+(?:\.[\w-]+){2,}\b(?<=[A-Za-z]{2})(?::\d+)?", "<host>"),
        ("from ", rf"from {_HOST}:\d+", "from <host>"),
        ("+proxy=", r"\+proxy=\S*[^\s:]", ""),
        # These begin with the digit and then look behind it, which is several times faster than the other way round.
        ("", rf"\d(?<![\w.\[-]\d)\d*(?:\.\d+)?{_TIME_UNIT}(?:\d+(?:\.\d+)?{_TIME_UNIT})*\b", "<time>"),
        ("", r"\d(?<![\w.-]\d)\d*(?:\.\d+)? ?(?:[kKMGTP]i?B|[Bb])\b", "<size>"),
        ("", r"[0-9a-f](?<!\w.)[0-9a-f]{7}[0-9a-f-]*(?<=[0-9a-f])\b", "N"),
    ]
]
_NUMBER = re.compile(rf"({ERROR_CODE})|\d+(?:\.\d+)*")
_ATTEMPT = re.compile(r";? ?Attempt #N: ")
_MAX_REASON = 4000


def hold_name(code: object) -> str | None:
    return _CODE_NAMES.get(code, str(code)) if isinstance(code, int) else None


def hold_cause(reason: object) -> str | None:
    """A hold reason with its secrets, paths, hosts, times and numbers folded. An errno or an HTTP status stays."""
    return _folded(without_secrets(reason)[:_MAX_REASON]) if isinstance(reason, str) else None


@lru_cache(maxsize=4096)
def _folded(reason: str) -> str:
    for needed, pattern, replacement in _PARTICULARS:
        if needed in reason:
            reason = pattern.sub(replacement, reason)
    start, *attempts = _ATTEMPT.split(_NUMBER.sub(lambda number: number[1] or "N", reason))
    # Pelican lists its attempts at several caches. Their number and order do not make another cause.
    return f"{start} {'; '.join(sorted(set(attempts)))}" if attempts else start
