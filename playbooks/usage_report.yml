---
# Made by `make generate` from plugins/module_utils/_ops/query/usage/interface.py.
# Variables: docs/reference/runbooks.md
- name: Report who used and wasted what
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'usage_report') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Report who used and wasted what
          poolops.htcondor.runbook:
            name: usage_report
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
