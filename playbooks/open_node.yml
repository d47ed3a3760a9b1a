---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
# Variables: docs/reference/runbooks.md
- name: Open execution points, whoever closed them
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'open_node') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Open execution points, whoever closed them
          poolops.htcondor.runbook:
            name: open_node
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: true
          when: _outcome.stats is defined
