---
# Variables: docs/runbooks.md
- name: Triage held jobs
  hosts: localhost
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [pool, selection, rules, max_jobs, on_max_jobs, max_attempts, memory_factor, memory_max, cap_to_slots, max_rows]

    - name: Apply the rules and report
      ansible.builtin.import_role:
        name: poolops.htcondor.held_job_triage
      vars:
        _option_spelling: attributes,expressions,raise_requests,log_dir,reset_counters=* poolops_*
        _given: >-
          {{ lookup('poolops.htcondor.runbook_inputs',
                    'rules', 'max_jobs', 'on_max_jobs', 'max_attempts', 'memory_factor', 'memory_max', 'cap_to_slots') }}
        held_job_triage_pool: "{{ lookup('poolops.htcondor.runbook_inputs', 'pool') }}"
        held_job_triage_selection: "{{ lookup('poolops.htcondor.runbook_inputs', 'selection') }}"
        held_job_triage_rules: "{{ _given.rules | default(held_job_triage_default_rules) }}"
        held_job_triage_max_jobs: "{{ _given.max_jobs | default(1000) }}"
        held_job_triage_on_max_jobs: "{{ _given.on_max_jobs | default('fail') }}"
        held_job_triage_max_rows: "{{ _max_rows }}"
        held_job_triage_max_attempts: "{{ _given.max_attempts | default(3) }}"
        held_job_triage_memory_factor: "{{ _given.memory_factor | default(2) }}"
        held_job_triage_memory_max: "{{ _given.memory_max | default(16384) }}"
        held_job_triage_cap_to_slots: "{{ _given.cap_to_slots | default(true) }}"
