---
# Variables: docs/reference/runbooks.md
- name: Deal with held jobs by rules
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'triage_held_jobs') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Check the variables
      poolops.htcondor.runbook:
        name: triage_held_jobs
        run: false

    - name: Apply the rules and report
      ansible.builtin.import_role:
        name: poolops.htcondor.held_job_triage
      vars:
        _front_end: runbook
        _given: "{{ lookup('poolops.htcondor.runbook_inputs', 'triage_held_jobs') }}"
        # The role hands these to the module as they are.
        held_job_triage_pool: >-
          {{ _given | dict2items | rejectattr('key', 'in', ['max_rows'] + held_job_triage_selection | list) | items2dict }}
        held_job_triage_selection: "{{ lookup('poolops.htcondor.runbook_inputs', 'selection') }}"
        held_job_triage_rules: "{{ _given.rules | default(held_job_triage_default_rules) }}"
        held_job_triage_max_jobs: "{{ _given.max_jobs | default(1000) }}"
        held_job_triage_on_max_jobs: "{{ _given.on_max_jobs | default('fail') }}"
        held_job_triage_max_rows: "{{ _given.max_rows | default(50) }}"
        held_job_triage_max_attempts: "{{ _given.max_attempts | default(3) }}"
        held_job_triage_memory_factor: "{{ _given.memory_factor | default(2) }}"
        held_job_triage_memory_max: "{{ _given.memory_max | default(16384) }}"
        held_job_triage_cap_to_slots: "{{ _given.cap_to_slots | default(true) }}"
