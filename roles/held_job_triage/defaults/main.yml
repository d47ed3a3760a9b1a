---
held_job_triage_pool: {}
held_job_triage_selection: {}
held_job_triage_max_jobs: 1000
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
    options:
      raise_requests:
        RequestMemory:
          factor: "{{ held_job_triage_memory_factor }}"
          max: "{{ held_job_triage_memory_max }}"
      cap_to_slots: "{{ held_job_triage_cap_to_slots }}"
      max_attempts: "{{ held_job_triage_max_attempts }}"
  - name: failed transfer
    hold_codes: [12, 13]
    # A file that is missing will be missing again.
    constraint: HoldReasonSubCode =!= 2
    action: resubmit
    options:
      max_attempts: "{{ held_job_triage_max_attempts }}"
