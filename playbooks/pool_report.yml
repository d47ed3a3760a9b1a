---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/status/interface.py.
# Variables: docs/reference/runbooks.md
- name: Report on the pool
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'pool_report') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Report on the pool
          poolops.htcondor.runbook:
            name: pool_report
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
