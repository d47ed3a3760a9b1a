---
held_job_triage_pool: {}
held_job_triage_selection: {}
held_job_triage_max_jobs: 1000
held_job_triage_on_max_jobs: fail
held_job_triage_max_rows: 50
held_job_triage_max_attempts: 3
held_job_triage_memory_factor: 2
held_job_triage_memory_max: 16384
held_job_triage_cap_to_slots: true

held_job_triage_rules: "{{ held_job_triage_default_rules }}"
held_job_triage_default_rules:
  - name: out of memory
    hold_codes: [21, 34]
    # HTCondor 23 and some 24 give subcode 0 both for memory and for disk.
    constraint: >-
      HoldReasonSubCode =?= 102
      || (HoldReasonCode == 34 && (HoldReasonSubCode ?: 0) == 0 && regexp("\bmemory\b", HoldReason, "i"))
    action: resubmit
    options: &more_memory
      raise_requests:
        RequestMemory:
          factor: "{{ held_job_triage_memory_factor }}"
          max: "{{ held_job_triage_memory_max }}"
      cap_to_slots: "{{ held_job_triage_cap_to_slots }}"
      max_attempts: "{{ held_job_triage_max_attempts }}"
  - name: failed transfer
    hold_codes: [12, 13]
    # What is missing, forbidden or over its quota will be so again. The subcodes are errnos, such as 2 for ENOENT;
    # a transfer plugin's error is only in the reason. The option x lets a pattern have spaces, so \s stands for one.
    constraint: >-
      !member(HoldReasonSubCode ?: 0, {2, 13, 17, 20, 21, 27, 30, 36, 40, 122})
      && regexp("(http(/[\d.]+)?|status|code|returned|error|response)[\s:=(]+4(0[013-59]|1[0134])\b(?![.-]\w)
      | :\s40[134]:\s | errno[\s=]+(1|2|13|17|20|21|27|30|36|40|122)\b
      | (^|\s)(forbidden|unauthorized|not\s(authorized|permitted|writable)|(permission|access)\sdenied)\b
      | (^|\s)(no\ssuch\s(file|bucket|key)|does\snot\sexist|already\sexists|(is|not)\sa\sdirectory|read-only\sfile)\b
      | (?<!host|server|route)\snot\sfound\b | quota\sexceeded | transfers\sare\sdisabled | credential\sis\srequired
      | \b(specification|authorization|parameter)(\.\w+)?\serror", HoldReason, "ix") =!= true
    action: resubmit
    options:
      max_attempts: "{{ held_job_triage_max_attempts }}"
  - name: memory policy
    # The job's, the startd's and the schedd's policies choose their own subcodes, so only the reason tells.
    hold_codes: [3, 21, 26]
    # Where a policy gives no reason, HTCondor prints its expression. That must test the memory in use, and words
    # must speak of too much of it. If either could also mean disk or time, the job's MemoryUsage decides.
    constraint: >-
      regexp("expression '.*' evaluated to", HoldReason)
      ? (regexp("(?<!GPUs)(MemoryUsage|ResidentSetSize|ProportionalSetSize)[^&|<>]*>(?!=?\s*0(?![\d.]))
      | <[^&|<>]*(?<!GPUs)(MemoryUsage|ResidentSetSize|ProportionalSetSize)", HoldReason, "ix")
      && (!regexp("'.*(disk|time|date|duration|EnteredCurrent|cpu|gpu|wall|starts|count|bytes).*'", HoldReason, "i")
      || MemoryUsage > RequestMemory))
      : (regexp("(?<![a-z@./-])((request|max)?mem(ory)?(usage|limit)?|ram|rss|oom|ResidentSetSize)(?![a-z])
      | out-of-memory", HoldReason, "ix")
      && regexp("exceed | \bover | above | more\s | too\s(much|high) | \bhigh | limit | usage | \bused | > | \boom
      | out.of.mem | insufficient | enough | due\sto\smem", HoldReason, "ix")
      && !regexp("gpus?[\s_]?mem | vram | cuda | shared\smem | (node|machine|host|system)\s(is|was|ran)\sout
      | too\s(little|low) | less\sthan | \bbelow | \bunder | \bonly\s\d | \blow\smem | wast | efficien | over-?request
      | request(s|ed|ing)\s(too\smuch|far\smore|much\smore)
      | (request(ed)?[\s_]?memory|memory\srequest(ed)?) (\sof)? (\s\(?[\d.]+\s?\w*\)?)? (\sis)?
      \s(exceeds|too\s(high|large|big)|above|over|larger|greater|>)", HoldReason, "ix")
      && (!regexp("(?<![a-z@./-])((request)?disk|scratch|(run|cpu)?time\b|wall|hours|days|too\slong|(re)?start(s|ed)
      |cpus?\s|cores\s)", HoldReason, "ix")
      || (regexp("\bor\b", HoldReason) && MemoryUsage > RequestMemory)))
    action: resubmit
    options: *more_memory
