---
# Made by `make generate` from plugins/module_utils/_ops/jobs/interface.py.
# Variables: docs/reference/runbooks.md
- name: Remove jobs
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'remove_jobs') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Remove jobs
          poolops.htcondor.runbook:
            name: remove_jobs
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
