---
# Made by `make generate` from plugins/module_utils/_ops/jobs/resubmit/interface.py.
# Variables: docs/reference/runbooks.md
- name: Restart jobs in place
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'resubmit_jobs') }}"
  gather_facts: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Restart jobs in place
          poolops.htcondor.runbook:
            name: resubmit_jobs
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined
