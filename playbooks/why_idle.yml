---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/why/interface.py.
# Variables: docs/reference/runbooks.md
- name: Say why jobs are idle, and what would make them start
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'why_idle') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Say why jobs are idle, and what would make them start
          poolops.htcondor.runbook:
            name: why_idle
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
