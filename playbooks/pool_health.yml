---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/health/interface.py.
# Variables: docs/reference/runbooks.md
- name: Check whether the pool is healthy
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'pool_health') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Check whether the pool is healthy
          poolops.htcondor.runbook:
            name: pool_health
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
