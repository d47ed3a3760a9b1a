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
held_job_triage_default_rules: >-
  {{ query('poolops.htcondor.default_triage_rules',
           memory_factor=held_job_triage_memory_factor, memory_max=held_job_triage_memory_max,
           max_attempts=held_job_triage_max_attempts, cap_to_slots=held_job_triage_cap_to_slots) }}
