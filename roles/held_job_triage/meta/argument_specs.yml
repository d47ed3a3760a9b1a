---
argument_specs:
  main:
    short_description: Release, resubmit, remove or leave held HTCondor jobs by rules
    description:
      - Runs M(poolops.htcondor.job_triage), shows what each rule did and why the other jobs are held, and leaves the
        module's result in C(held_job_triage_result).
      - The default rules raise the memory of jobs that ran out of it, or that a policy held for their use of it. Where a
        policy's reason could also mean disk or time, the job's C(MemoryUsage) must be above its request.
      - They retry failed transfers, unless the error would recur, as with a file that is missing or not writable, a full
        quota, or an HTTP status such as 403 or 404. They leave every other job alone, and remove none.
    options:
      held_job_triage_rules:
        description:
          - The rules of M(poolops.htcondor.job_triage).
          - The default is C(held_job_triage_default_rules), to which your own can be added.
        type: list
        elements: dict
      held_job_triage_pool:
        description: The options that reach the pool, such as C(collectors), and an approved C(plan).
        type: dict
        default: {}
      held_job_triage_selection:
        description: Selection options, such as C(owners), that narrow all rules.
        type: dict
        default: {}
      held_job_triage_max_jobs:
        description: The most jobs that all rules together may change.
        type: int
        default: 1000
      held_job_triage_on_max_jobs:
        description: If more would change, V(fail) writes nothing, and V(take_turns) serves owners in turn up to the limit.
        type: str
        choices: [fail, take_turns]
        default: fail
      held_job_triage_max_rows:
        description: The most rows that a table shows.
        type: int
        default: 50
      held_job_triage_max_attempts:
        description: How often the default rules resubmit a job.
        type: int
        default: 3
      held_job_triage_memory_factor:
        description: By how much the default rules multiply C(RequestMemory).
        type: float
        default: 2
      held_job_triage_memory_max:
        description: The most memory that the default rules give a job, in MB or with a unit, as in V(16GB).
        type: raw
        default: 16384
      held_job_triage_cap_to_slots:
        description: Whether the default rules stop at the largest slot. Turn it off for a pool of glideins.
        type: bool
        default: true
