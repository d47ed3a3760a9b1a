"""The names of job attributes, and the names that people type in their place."""

from __future__ import annotations

import re

from ..._base.texts import letters_apart, nearest

# What people edit, select by and list
_COMMON = """
    AccountingGroup AcctGroup AcctGroupUser AllowedExecuteDuration AllowedJobDuration Args Arguments BatchQueue
    BatchRuntime CheckpointDestination ClusterId Cmd CompletionDate ConcurrencyLimits ContainerImage
    ContainerServiceNames ContainerTargetDir CoreSize CronDayOfMonth CronDayOfWeek CronHour CronMinute CronMonth
    CUDAVersion DAGManJobId DAGNodeName DeferralPrepTime DeferralTime DeferralWindow DESIRED_Sites DiskUsage DockerImage
    DockerNetworkType DockerPullPolicy EmailAttributes EncryptExecuteDirectory EnteredCurrentStatus Environment Err
    EraseOutputAndErrorOnRestart ExitBySignal ExitCode ExitSignal GlobalJobId GPUsMaxCapability GPUsMinCapability
    GPUsMinMemory GPUsMinRuntime GridResource HoldKillSig HoldReason HoldReasonCode HoldReasonSubCode ImageSize Iwd
    JarFiles JavaVMArgs JobAdInformationAttrs JobBatchName JobCurrentStartDate JobDescription JobLeaseDuration
    JobMachineAttrs JobMaterializeLimit JobMaterializeMaxIdle JobMaxRetries JobMaxVacateTime JobNotification JobPrio
    JobRunCount JobStartDate JobStatus JobUniverse KeepClaimIdle KillSig KillSigTimeout LastHoldReason LastRemoteHost
    LeaveJobInQueue MachineCount MaxHosts MaxJobRetirementTime MaxTransferInputMB MaxTransferOutputMB MemoryUsage
    MinHosts NextJobStartDelay NiceUser NotifyUser NumHolds NumJobStarts NumShadowStarts OnExitHold OnExitHoldReason
    OnExitHoldSubCode OnExitRemove Out OutputDestination OutputDirectory Owner PeriodicHold PeriodicHoldReason
    PeriodicHoldSubCode PeriodicRelease PeriodicRemove PeriodicVacate PreserveRelativePaths ProcId ProjectName QDate
    Rank ReleaseReason RemoteHost RemoteWallClockTime RemoveKillSig RemoveReason RequestCpus RequestDisk RequestGPUs
    RequestMemory RequireGPUs Requirements ResidentSetSize RunAsOwner ScitokensFile ShouldTransferFiles StackSize
    StreamErr StreamIn StreamOut TransferErr TransferExecutable TransferIn TransferInput TransferOut TransferOutput
    TransferOutputRemaps TransferPlugins UserLog WantGracefulRemoval WantIOProxy WhenToTransferOutput x509userproxy
"""
_KNOWN = {name.lower(): name for name in _COMMON.split()}
STANDARD_NAMES = frozenset(_KNOWN)
# Real attributes that are a letter or two from one of those above
_LOOKALIKES = {
    *("undesired_sites", "prejobprio1", "prejobprio2", "lastremotepool", "requestedchroot", "cpususage", "gpususage"),
    *("remoteiwd", "procs", "cluster", "newjobstatus", "diskusage_raw", "imagesize_raw", "residentsetsize_raw"),
}

# The commands of a submit file whose attribute is not the same name without its underscores
_COMMANDS = {
    "accounting_group_user": "AcctGroupUser",
    "batch_name": "JobBatchName",
    "checkpoint_exit_code": "SuccessCheckpointExitCode",
    "concurrency_limits_expr": "ConcurrencyLimits",
    "cron_prep_time": "DeferralPrepTime",
    "cron_window": "DeferralWindow",
    "description": "JobDescription",
    "error": "Err",
    "executable": "Cmd",
    "gpus_maximum_capability": "GPUsMaxCapability",
    "gpus_minimum_capability": "GPUsMinCapability",
    "gpus_minimum_memory": "GPUsMinMemory",
    "gpus_minimum_runtime": "GPUsMinRuntime",
    "initial_dir": "Iwd",
    "initialdir": "Iwd",
    "input": "In",
    "leave_in_queue": "LeaveJobInQueue",
    "log": "UserLog",
    "materialize_max_idle": "JobMaterializeMaxIdle",
    "max_idle": "JobMaterializeMaxIdle",
    "max_materialize": "JobMaterializeLimit",
    "max_retries": "JobMaxRetries",
    "noop_job": "IsNoopJob",
    "notification": "JobNotification",
    "output": "Out",
    "prio": "JobPrio",
    "priority": "JobPrio",
    "remote_initialdir": "RemoteIwd",
    "retry_until": "OnExitRemove",
    "stderr": "Err",
    "stdin": "In",
    "stdout": "Out",
    "stream_error": "StreamErr",
    "stream_input": "StreamIn",
    "stream_output": "StreamOut",
    "success_exit_code": "JobSuccessExitCode",
    "transfer_checkpoint_files": "TransferCheckpoint",
    "transfer_error": "TransferErr",
    "transfer_input": "TransferIn",
    "transfer_input_files": "TransferInput",
    "transfer_output": "TransferOut",
    "transfer_output_files": "TransferOutput",
    "universe": "JobUniverse",
}
# Guesses that are too far from the attribute to be found by their spelling
_GUESSES = {
    **{command.replace("_", ""): attribute for command, attribute in _COMMANDS.items()},
    "cpus": "RequestCpus",
    "disk": "RequestDisk",
    "gpus": "RequestGPUs",
    "jobpriority": "JobPrio",
    "memory": "RequestMemory",
    "memoryrequest": "RequestMemory",
    "requestcores": "RequestCpus",
    "requestmemorymb": "RequestMemory",
    "requestram": "RequestMemory",
}


def attribute_of_command(name: str) -> str | None:
    """RequestMemory for request_memory, and so for the other commands of a submit file.

    A command of one word counts only in lower case, since Priority or Description may be a site's own attribute.
    """
    lower = name.lower()
    if "_" not in name:
        return _COMMANDS.get(name)
    if lower in _KNOWN or not re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)+", lower):
        return None
    return _COMMANDS.get(lower) or _KNOWN.get(lower.replace("_", ""))


def resembled_attribute(name: str) -> str | None:
    """The attribute that a name misses narrowly, such as RequestMemory for RequestMemroy. None for a right name."""
    lower = name.lower()
    if lower in _KNOWN or lower in _LOOKALIKES:
        return None
    if meant := attribute_of_command(name) or _GUESSES.get(lower):
        return meant
    if lower.startswith("request_") and (resource := name[len("request_") :]):
        # request_fpgas asks for a site's own resource, as RequestFpgas.
        return resembled_attribute(f"Request{resource}") or f"Request{resource[0].upper()}{resource[1:]}"
    for close in nearest(lower, _KNOWN, 1, 0.8):
        if letters_apart(close, lower) <= (3 if len(close) >= 11 else 2):
            return _KNOWN[close]
    return None
