# Made by `make generate` from the declarations in plugins/module_utils.

from __future__ import annotations


class ModuleDocFragment:
    AD_OPTIONS = r"""
options:
  constraint:
    description: A ClassAd expression that the ads must satisfy, as for C(condor_status -constraint).
    type: str
  projection:
    description:
      - The attributes to return, spelled as they are asked for; V(*) stands for all. A missing
        one is null.
      - The default depends on the kind of ad.
    type: list
    elements: str
"""

    BOUND_OPTIONS = r"""
options:
  max_jobs:
    description: The most jobs that one run may change. O(on_max_jobs) says what happens if
      more would.
    type: int
    default: 1000
  on_max_jobs:
    description:
      - What to do if more than O(max_jobs) jobs would change.
      - With V(fail), nothing is written and the task fails. Its result still has each job,
        as C(skipped), with what would have been done.
      - With V(take_turns), O(max_jobs) jobs are changed, one of each owner in turn and the
        longest waiting first, so that one user's flood keeps nobody else waiting. The others
        are C(skipped) with a warning, for the next run.
    type: str
    choices: [fail, take_turns]
    default: fail
  plan:
    description:
      - The C(plan) that a run in check mode returned. Only the jobs which that run would have
        changed are changed, and a request with another selection or another change is refused.
      - The jobs are still read afresh. Those that have come to match since are C(skipped) and
        counted, except in a cluster that is named by its number.
    type: str
    version_added: 0.2.0
"""

    DEST_OPTIONS = r"""
options:
  dest:
    description:
      - Write the jobs to this file, one JSON object a line, instead of returning them. That
        is much faster.
      - The file is replaced atomically, and only when its contents differ; the task is then
        C(changed). Check mode leaves it alone. Excludes O(group_by).
    type: path
"""

    EDIT_OPTIONS = r"""
options:
  attributes:
    description:
      - Attributes to set. Each value is stored as a literal of its YAML type, so text stays
        text. A null is undefined.
      - Text cannot hold a line break, and a real number keeps 16 digits. Text is refused for
        attributes such as C(Requirements), where it would break the job.
      - Sizes such as C(RequestMemory) and C(RequestDisk) take a unit, as in V(2GB), and times
        such as C(AllowedJobDuration) a duration, as in V(12h).
      - A command of a submit file, such as C(request_memory), is an error that gives the attribute.
        For an attribute of your own with such a name, put a C(+) before it.
    type: dict
  expressions:
    description:
      - Attributes to set to ClassAd expressions, which are stored unevaluated.
      - One that would depend on itself, such as C(RequestMemory * 2) for C(RequestMemory),
        is refused.
    type: dict
"""

    EVALUATION_OPTIONS = r"""
options:
  evaluate:
    description:
      - Whether an attribute that is an expression, such as C(Requirements), is evaluated. It
        is then null if it needs the other side of a match.
      - With V(false) it is returned as its text. Literal values keep their types.
    type: bool
    default: true
"""

    FORCED = r"""
options:
  force:
    description: Put an earlier file of the configuration back although that evicts, holds or
      removes jobs. A file that was changed since is left alone all the same.
    type: bool
    default: false
    version_added: 0.3.0
"""

    HEALTH_OPTIONS = r"""
options:
  expected:
    description:
      - Daemons that must have an ad, as V(schedd:ap1), V(startd:wn1), V(negotiator), or a bare
        name or host for a daemon of any type. A mapping from types to lists of names will do
        too.
      - Without it, a host that has been down for 15 minutes has left no trace in the collector.
    type: raw
  thresholds:
    description: The limits at which the checks speak up. A share is a number from 0 to 1, or
      a percentage.
    type: dict
    suboptions:
      notice_share:
        description: The share of the pool from which a check's notices, taken together, are
          warnings.
        type: raw
        default: 25%
        version_added: 0.3.0
      recent_window:
        description: How far back the schedds' runs are read.
        type: raw
        default: 1h
        version_added: 0.3.0
      recent_runs:
        description: The most records that are read for this of each schedd's history and queue.
        type: int
        default: 2000
        version_added: 0.3.0
      stale_ad:
        description: The age at which an ad is stale. Daemons renew theirs every 5 minutes by
          default.
        type: raw
        default: 11m
      downtime_grace:
        description: How long a node may take to come back after its downtime.
        type: raw
        default: 15m
        version_added: 0.3.0
      negotiation_pause:
        description: How long a negotiator may go without finishing a cycle while jobs are idle.
        type: raw
        default: 30m
      negotiation_cycle:
        description: The length of a negotiation cycle that counts as overload.
        type: raw
        default: 10m
      duty_cycle:
        description: The share of its time that a schedd or collector may be busy.
        type: raw
        default: 95%
      start_up:
        description: For how long after its start a daemon may be busier than that.
        type: raw
        default: 5m
      dropped_queries:
        description: Queries dropped by a collector in 20 minutes that count as overload.
        type: int
        default: 10
      lost_updates:
        description: The share of updates that a collector may lose, from 100 lost.
        type: raw
        default: 10%
      transfer_wait:
        description: How long a file transfer may wait while no data moves. While data moves,
          this is allowed for each transfer in the queue.
        type: raw
        default: 5m
      black_hole_jobs:
        description: The number of runs that a black hole must have lost.
        type: int
        default: 10
        version_added: 0.3.0
      black_hole_owners:
        description: The number of owners that those runs must have.
        type: int
        default: 1
        version_added: 0.3.0
      shadow_failures:
        description: The share of the last 20 minutes' shadows that may fail, from 5 failures.
        type: raw
        default: 25%
      job_cap:
        description: The share of a cap on jobs that counts as nearly reached.
        type: raw
        default: 97%
      restarts:
        description: The number of restarts that makes a loop.
        type: int
        default: 5
        version_added: 0.3.0
      holds:
        description: The number of new holds on one schedd that makes a storm.
        type: int
        default: 50
      hold_window:
        description: The time within which holds count as new.
        type: raw
        default: 30m
      hold_share:
        description: The share of a schedd's running and newly held jobs that those holds must
          be as well.
        type: raw
        default: 10%
      never_matches:
        description: The number of one owner's jobs that can never match that is reported.
        type: int
        default: 1
      unused_cores:
        description: How long cores may stay free beside idle jobs that fit them.
        type: raw
        default: 15m
      starving:
        description: How long a job may wait while smaller ones pass it.
        type: raw
        default: 1h
        version_added: 0.3.0
      starving_passes:
        description: How many must have passed it.
        type: int
        default: 10
        version_added: 0.3.0
      stranded:
        description: The share of the pool's cores that may be stranded, from 4 cores.
        type: raw
        default: 10%
        version_added: 0.3.0
      idle_running:
        description: How long a job may run while it uses nearly nothing.
        type: raw
        default: 1h
        version_added: 0.3.0
      idle_running_use:
        description: The share of its cores or GPUs below which a job uses nearly nothing.
        type: raw
        default: 5%
        version_added: 0.3.0
      idle_running_exempt:
        description: A ClassAd expression for the jobs that may do so, such as C(IsPilot).
        type: str
        version_added: 0.3.0
      stuck_removed:
        description: How long a removed job may take to leave.
        type: raw
        default: 1h
        version_added: 0.3.0
      free_disk:
        description: The least disk that a node must have for jobs.
        type: raw
        default: 1GB
      closed_node:
        description: How long a node may be closed or drained.
        type: raw
        default: 7d
      closed_schedd:
        description: How long a schedd may be closed.
        type: raw
        default: 7d
        version_added: 0.3.0
      clock_skew:
        description: How far a host's clock may be from the collector's.
        type: raw
        default: 2m
      version_gap:
        description: The distance between major versions that is reported. V(1) is any.
        type: int
        default: 2
      token_expiry:
        description: How long before its end our token is reported.
        type: raw
        default: 14d
  mute:
    description:
      - 'What to leave out of the verdict, as C(CHECK), C(SUBJECT) or C(CHECK:SUBJECT), optionally
        followed by C(until) and a date or time: V(node_full:wn1* until 2026-03-01).'
      - A muted check that cannot be made does not make the status V(unknown).
      - An entry may also be a mapping of C(check), C(subject) and C(until). A subject is a
        name, a host's short name or a glob. A time is in UTC unless it has a zone.
    type: raw
"""

    HOST_LOGGED = r"""
options:
  change_log:
    description:
      - A folder in which to record the change, so that it can be undone; V(none) for no record.
      - With Ansible it is on the controller, and one run of a playbook is one change. The earlier
        text of a file stays on the host, in C(.poolops/changes) beside it.
      - Falls back on the variable C(poolops_change_log), on E(POOLOPS_CHANGE_LOG), and then
        on C(poolops/changes) in E(XDG_STATE_HOME), which by default is C(~/.local/state).
    type: path
    version_added: 0.3.0
  change_log_keep:
    description: How long records and earlier texts are kept at least, with a unit, as in V(30d).
    type: raw
    default: 90d
    version_added: 0.3.0
"""

    JOB_LISTING_OPTIONS = r"""
options:
  projection:
    description:
      - The attributes to return, evaluated and spelled as they are asked for; V(*) stands for
        all. A missing one is null. Every job also has C(id) and C(schedd).
      - Here and in O(group_by), these lower-case names are worked out for you. C(status) is
        the name of the status, C(hold_name) the name of the hold code, and C(hold_cause) the
        hold reason with its paths, hosts, times and numbers folded, but for an errno or an
        HTTP status.
    type: list
    elements: str
  details:
    description:
      - Add to each job its C(name) (C(Out) without C(.stdout) and its last C(_) part), C(hold_reason),
        C(hold_name), C(matched_site) (C(MATCH_EXP_JOB_GLIDEIN_CMSSite)), C(machine) (of its
        current run, else of its last), and its progress as C(events), C(hours) and C(events_per_second)
        (from C(ChirpCMSSWEvents) and C(ChirpCMSSWElapsed)).
      - What a job does not have is null. With this option, O(group_by) takes these names too.
    type: bool
    default: false
  limit:
    description:
      - Take at most this many jobs, before any grouping.
      - From the history these are the last ones written. From a queue the schedd chooses which.
    type: int
"""

    LISTING_OPTIONS = r"""
options:
  group_by:
    description:
      - Count instead of listing. Gives a row for each combination of these attributes' values,
        with its C(count), largest first.
      - Excludes O(projection).
    type: list
    elements: str
"""

    LOGGED = r"""
options:
  change_log:
    description:
      - A folder in which to record what is changed, so that it can be undone; V(none) for no
        record.
      - If a folder that you name cannot be written, nothing is changed.
      - Falls back on the environment variable E(POOLOPS_CHANGE_LOG), and then on C(poolops/changes)
        in E(XDG_STATE_HOME), which by default is C(~/.local/state).
    type: path
    version_added: 0.2.0
  change_log_keep:
    description:
      - How long records are kept at least, with a unit, as in V(30d).
      - Recording a change deletes those that were older than this at a change of at least a
        day ago, so that a clock that is wrong for some hours deletes nothing.
      - Falls back on the environment variable E(POOLOPS_CHANGE_LOG_KEEP).
    type: raw
    default: 90d
    version_added: 0.2.0
"""

    PERIOD = r"""
options:
  start:
    description:
      - 'When the node must be empty: a date such as V(2026-03-01 06:00), the next time of day
        such as V(06:00), or a time from now such as V(2d). V(now) sends the soft signal at
        once, and starts after O(notice).'
      - Times are in the node's own zone unless they name one. In YAML, put a time of day in
        quotes. Only a date means the same when it is given again.
    type: raw
  end:
    description: 'When the node opens by itself: a date, the first such time of day after the
      start, or a length such as V(8h). Without it, the node stays closed until the downtime
      is removed.'
    type: raw
  reason:
    description: What the downtime is for. The owners of waiting jobs see it.
    type: str
  notice:
    description: How long before the start running jobs get their soft signal; by default V(10m).
      They are killed at the start, or earlier if their own vacate time or the node's C(MachineMaxVacateTime)
      is shorter.
    type: raw
  runtime:
    description: An expression for the longest that a job runs, in seconds, such as V(MaxHours
      * 3600). By default it is the first that the job has of C(AllowedJobDuration), C(MaxRuntime),
      C(RequestRuntime), C(BatchRuntime), C(MaxWallTimeMins), C(MaxWallTime). The last two are
      in minutes.
    type: str
  default_runtime:
    description: The runtime of a job for which O(runtime) is no positive number; by default
      V(1d).
    type: raw
"""

    PERIOD_OPTIONS = r"""
options:
  since:
    description: Only jobs that ended at or after this. A duration before now (seconds, V(36h)
      or V(2 days)), a date or time such as V(2026-03-01T08:00) or V(20260301) (UTC unless it
      has a zone), or an epoch time of ten digits.
    type: raw
  until:
    description: Only jobs that ended before this, given like O(since).
    type: raw
    version_added: 0.2.0
"""

    POOL_ACCESS = r"""
options:
  collectors:
    description:
      - The pool's collectors, each as C(host) or C(host:port). All are asked, and an ad that
        several hold counts once.
      - Falls back on the environment variable E(POOLOPS_COLLECTORS), then on the host's own
        HTCondor configuration.
    type: list
    elements: str
  schedds:
    description:
      - Names or globs of the schedds to use. An entry that matches no schedd is an error.
      - V(ap1) is enough for V(ap1@example.org) or V(ap1.example.org), if only one schedd is
        so called.
      - By default every schedd that O(collectors) know. When O(collectors) is not set, listings
        and writes keep to the host's own schedd, as C(condor_q) does, and say so if the pool
        has others.
    type: list
    elements: str
  exclude_schedds:
    description: Names, short names or globs of schedds to leave out.
    type: list
    elements: str
  condor_token:
    description:
      - An IDTOKEN, or the contents of a token file. No other credential of the host is then
        tried.
      - Falls back on the environment variable E(POOLOPS_CONDOR_TOKEN), then on the host's own
        credentials.
    type: str
  condor_token_file:
    description: A file with an IDTOKEN, which is then the only credential that is tried. It
      wins over O(condor_token).
    type: path
    version_added: 0.2.0
  condor_params:
    description: HTCondor client settings for this call only, such as C(SEC_CLIENT_AUTHENTICATION_METHODS).
    type: dict
  timeout:
    description:
      - The time allowed for each daemon, in seconds or in a form such as V(90min), V(1.5h),
        V(1d12h) or V(1:30:00). Up to 32 daemons are served at once.
      - A write allows it for reading, for planning, and again for writing. Jobs are written
        in portions, and those whose portion would not end in time are left untouched and reported
        as C(failed).
    type: raw
    default: 60
"""

    POOL_OPTIONS = r"""
options:
  on_unreachable:
    description: What to do when some daemons give no answer or turn us away. It is always an
      error when all do, and only a warning when a redundant collector does.
    type: str
    choices: [warn, fail]
    default: warn
"""

    REASON_OPTION = r"""
options:
  reason:
    description: Why, for the change log.
    type: str
    version_added: 0.2.0
"""

    SELECTION_OPTIONS = r"""
options:
  ids:
    description:
      - A list of clusters such as V(12), jobs such as V("12.3") and ranges such as V(12.0-9),
        at most 100,000.
      - Quote job ids. YAML reads an unquoted 12.10 as the number 12.1, so numbers with a point
        are refused.
      - A schedd's name may come first, as in V(ap1.example.org#12.3) or a C(GlobalJobId), whose
        time is ignored. Without such names, a write takes ids only when one schedd is in scope.
    type: raw
  owners:
    description:
      - Names of owners, as V(alice) or as V(alice@example.org), or accounting names such as
        V(physics.alice@example.org). Case matters.
      - One who has no jobs gets a warning. A write refuses a bare name that people of several
        domains have jobs under; V(alice@*) takes them all.
    type: list
    elements: str
  status:
    description: Any of V(idle), V(running), V(removed), V(completed), V(held), V(transferring_output)
      and V(suspended), or numbers of C(JobStatus), such as V(9) for blocked and V(10) for preparing.
    type: list
    elements: raw
  machines:
    description:
      - Jobs that run on these machines, and held or ended jobs whose last run was there. As
        V(wn1), V(wn1.example.org) or V(wn1*), in any case.
      - An idle job is on no machine, wherever it ran before.
    type: list
    elements: str
    version_added: 0.3.0
  hold_codes:
    description: Numbers of C(HoldReasonCode).
    type: list
    elements: raw
  hold_subcodes:
    description: Numbers of C(HoldReasonSubCode). A held job that has none counts as 0.
    type: list
    elements: raw
  constraint:
    description: A ClassAd expression, as for C(condor_q -constraint), of at most 100,000 characters.
    type: str
  match:
    description: A list of texts, one of which must occur in the job's C(Out) or C(HoldReason).
      Case matters.
    type: raw
  exclude:
    description: A list of texts, none of which may occur in the job's C(Out) or C(HoldReason).
    type: raw
  stuck_for:
    description:
      - Running jobs whose O(heartbeat_attribute) is set and, like the start of their run, is
        older than this by the schedd's clock. As V(90min), V(1.5h), V(1d12h) or V(1:30:00),
        or as a bare number of 200 or more seconds.
      - There is a warning if no running job of the selection has that attribute.
    type: raw
  idle_running_for:
    description:
      - Running jobs that have run for longer than this, such as V(2h), and have used less than
        a twentieth of their cores or GPUs.
      - It is the rule of the check C(idle_running) of M(poolops.htcondor.health_info), and
        needs no heartbeat.
    type: raw
    version_added: 0.3.0
  heartbeat_attribute:
    description: The attribute in which jobs report the time of their last progress.
    type: str
    default: ChirpCMSSWLastUpdate
"""

    WAITING = r"""
options:
  timeout:
    description: The time allowed for a daemon to take up a change, to stop, or to start.
    type: raw
    default: 2m
  wait_timeout:
    description: How long a startd's restart waits for running jobs to end. The startd takes
      no new ones meanwhile.
    type: raw
    default: 1h
"""

    WRITE_POOL_OPTIONS = r"""
options:
  on_unreachable:
    description:
      - What to do when some daemons give no answer or turn us away. It is always an error when
        all do, and only a warning when a redundant collector does.
      - With V(fail), the daemons that answer are served first.
    type: str
    choices: [warn, fail]
    default: fail
"""
