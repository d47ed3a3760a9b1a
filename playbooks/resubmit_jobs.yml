---
# Variables: docs/runbooks.md
- name: Resubmit jobs
  hosts: localhost
  gather_facts: false
  vars_files: vars/controller.yml
  environment:
    POOLOPS_SPELLING: poolops_*
  vars:
    _runbook: resubmit_jobs
  module_defaults:
    poolops.htcondor.job_resubmit: "{{ lookup('poolops.htcondor.runbook_inputs', 'pool', 'selection', 'resubmission', 'max_jobs', 'on_max_jobs') }}"
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [pool, selection, resubmission, max_jobs, on_max_jobs, max_rows]
        _needs: selection

    - name: Resubmit
      poolops.htcondor.job_resubmit:
      register: _outcome
      failed_when: false

    - name: Report
      ansible.builtin.import_tasks: tasks/report_outcome.yml
