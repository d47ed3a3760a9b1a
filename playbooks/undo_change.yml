---
# Made by `make generate` from plugins/module_utils/_flows/undo/interface.py.
# Variables: docs/reference/runbooks.md
- name: Take a change back
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'undo_change') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Take a change back
          poolops.htcondor.runbook:
            name: undo_change
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
