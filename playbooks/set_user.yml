---
# Made by `make generate` from plugins/module_utils/_ops/users/user.py.
# Variables: docs/reference/runbooks.md
- name: Set a user's share, or stop them from submitting
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'set_user') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Set a user's share, or stop them from submitting
          poolops.htcondor.runbook:
            name: set_user
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
