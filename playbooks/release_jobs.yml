---
# Variables: docs/runbooks.md
- name: Edit held jobs and release them
  hosts: localhost
  gather_facts: false
  vars_files: vars/controller.yml
  environment:
    POOLOPS_SPELLING: poolops_*
  vars:
    _runbook: release_jobs
  module_defaults:
    poolops.htcondor.job: >-
      {{ {'status': ['held']}
         | combine(lookup('poolops.htcondor.runbook_inputs', 'pool', 'selection', 'edits', 'reason', 'max_jobs', 'on_max_jobs')) }}
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [pool, selection, edits, reason, max_jobs, on_max_jobs, max_rows]
        _needs: selection

    - name: Edit and release
      poolops.htcondor.job:
        state: released
      register: _outcome
      failed_when: false

    - name: Report
      ansible.builtin.import_tasks: tasks/report_outcome.yml
