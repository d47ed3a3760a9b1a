---
# Made by `make generate` from plugins/module_utils/_ops/hosts/schedd/interface.py.
# Variables: docs/reference/runbooks.md
- name: Open access points to new submissions
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'open_schedd') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Open access points to new submissions
          poolops.htcondor.runbook:
            name: open_schedd
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: true
          when: _outcome.stats is defined
