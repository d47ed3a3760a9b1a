---
# Variables: docs/runbooks.md
- name: Report on a glidein entry
  hosts: localhost
  gather_facts: false
  vars_files: vars/controller.yml
  environment:
    POOLOPS_SPELLING: poolops_*
  module_defaults:
    poolops.htcondor.glidein_entry_info: "{{ lookup('poolops.htcondor.runbook_inputs', 'pool', 'glidein') }}"
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [pool, glidein, max_rows]

    - name: Follow the entry
      poolops.htcondor.glidein_entry_info:
      register: _entry

    - name: Show the report
      ansible.builtin.debug:
        msg: "{{ lookup('ansible.builtin.template', 'glidein_entry_report.txt.j2').splitlines() }}"

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          glidein_entry_report: >-
            {{ _entry | dict2items | selectattr('key', 'in', ['pilots', 'slots', 'jobs', 'breaks']) | items2dict
               | combine({'not_contacted': _entry.not_contacted | map(attribute='name') | list}) }}
        aggregate: false
