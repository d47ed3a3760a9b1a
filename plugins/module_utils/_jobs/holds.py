"""Why jobs are held, in words that many jobs share."""

from __future__ import annotations

import re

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

_PARTICULARS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\b[a-z][a-z0-9+]{0,15}://[^\s'\"),;|]+", "<url>"),
        (r"<\[?[0-9a-f.:]+\]?:\d+[^>\s]*>|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?", "<host>"),
        (r"\bslot\d[\w-]*(?:@[\w.-]*\w)+", "<slot>"),
        (r"(?<![^\s'\"(=])[\w.~+-]*/[^\s'\"(),;|:]+", "<path>"),
        (r"\b(access point|execution point|execute host|submit host) (?!<)[\w.-]+", r"\1 <host>"),
        (r"(?<![\w.-])[\w-]+(?:\.[\w-]+){2,}\b(?<=[A-Za-z]{2})", "<host>"),
        (r"\b[0-9a-f]{8}[0-9a-f-]*(?<=[0-9a-f])\b", "N"),
        # An errno says what went wrong, not where, so it stays.
        (r"(?<!errno )(?<!errno=)(?<!\d)\d+(?:\.\d+)*", "N"),
    ]
]
_MAX_REASON = 1000


def hold_name(code: object) -> str | None:
    return _CODE_NAMES.get(code, str(code)) if isinstance(code, int) else None


def hold_cause(reason: object) -> str | None:
    """A hold reason with its paths, hosts and numbers folded."""
    if not isinstance(reason, str):
        return None
    cause = reason[:_MAX_REASON]
    for pattern, replacement in _PARTICULARS:
        cause = pattern.sub(replacement, cause)
    return cause
