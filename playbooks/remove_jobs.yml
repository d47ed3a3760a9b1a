---
# Variables: docs/runbooks.md
- name: Remove jobs
  hosts: localhost
  gather_facts: false
  vars_files: vars/controller.yml
  environment:
    POOLOPS_SPELLING: poolops_*
  vars:
    _runbook: remove_jobs
  module_defaults:
    poolops.htcondor.job: "{{ lookup('poolops.htcondor.runbook_inputs', 'pool', 'selection', 'reason', 'force', 'max_jobs', 'on_max_jobs') }}"
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [pool, selection, reason, force, max_jobs, on_max_jobs, max_rows]
        _needs: selection

    - name: Remove
      poolops.htcondor.job:
        state: absent
      register: _outcome
      failed_when: false

    - name: Report
      ansible.builtin.import_tasks: tasks/report_outcome.yml
