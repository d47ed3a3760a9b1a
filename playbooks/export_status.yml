---
# Made by `make generate` from plugins/module_utils/_ops/export/interface.py.
# Variables: docs/reference/runbooks.md
- name: Export slot status and job claims
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'export_status') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Export slot status and job claims
          poolops.htcondor.runbook:
            name: export_status
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
