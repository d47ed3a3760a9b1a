---
# Made by `make generate` from plugins/module_utils/_ops/apel/interface.py.
# Variables: docs/reference/runbooks.md
- name: Audit and repair APEL accounting
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'apel_fixup') }}"
  gather_facts: false
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Audit and repair APEL accounting
          poolops.htcondor.runbook:
            name: apel_fixup
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: true
          when: _outcome.stats is defined
