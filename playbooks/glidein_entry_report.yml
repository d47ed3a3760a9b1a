---
# Made by `make generate` from plugins/module_utils/_ops/query/entry.py.
# Variables: docs/reference/runbooks.md
- name: Report on a glidein entry
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'glidein_entry_report') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Report on a glidein entry
          poolops.htcondor.runbook:
            name: glidein_entry_report
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
