---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/digest/interface.py.
# Variables: docs/reference/runbooks.md
- name: Write to the owners of jobs that need attention
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'tell_owners') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Write to the owners of jobs that need attention
          poolops.htcondor.runbook:
            name: tell_owners
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
