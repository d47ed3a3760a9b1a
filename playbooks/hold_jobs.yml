---
# Made by `make generate` from plugins/module_utils/_ops/jobs/interface.py.
# Variables: docs/reference/runbooks.md
- name: Hold jobs
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'hold_jobs') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Hold jobs
          poolops.htcondor.runbook:
            name: hold_jobs
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
