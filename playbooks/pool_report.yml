---
# Variables: docs/runbooks.md
- name: Report on the pool
  hosts: localhost
  gather_facts: false
  vars_files: vars/controller.yml
  environment:
    POOLOPS_SPELLING: poolops_*
  module_defaults:
    group/poolops.htcondor.pool: "{{ lookup('poolops.htcondor.runbook_inputs', 'pool') }}"
    poolops.htcondor.job_info: "{{ lookup('poolops.htcondor.runbook_inputs', 'selection') }}"
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [pool, selection, html, stuck_after, max_rows]

    - name: List the schedds
      poolops.htcondor.daemon_info:
        type: schedd
      register: _schedds

    # From here on, a daemon that was silent is not waited for again.
    - name: Count the slots
      poolops.htcondor.slot_info:
        collectors: "{{ _schedds.contacted }}"
        group_by: [SlotType, State]
      register: _slots

    - name: Count the jobs
      poolops.htcondor.job_info:
        collectors: "{{ _schedds.contacted }}"
        group_by: [Owner, status]
      register: _jobs

    - name: Count the held jobs
      poolops.htcondor.job_info:
        collectors: "{{ _schedds.contacted }}"
        schedds: "{{ _jobs.contacted }}"
        group_by: [status, HoldReasonCode, hold_cause]
      register: _by_cause

    - name: Show the report
      ansible.builtin.debug:
        msg: "{{ lookup('ansible.builtin.template', 'pool_report.txt.j2').splitlines() }}"

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          pool_report:
            schedds: "{{ _schedds.count }}"
            not_contacted: "{{ (_schedds.not_contacted + _jobs.not_contacted) | map(attribute='name') | list }}"
            slots: "{{ _slots.count }}"
            jobs: "{{ _jobs.count }}"
            held: "{{ _jobs.groups | selectattr('status', 'eq', 'held') | sum(attribute='count') }}"
        aggregate: false

    - name: Write the report as a web page
      ansible.builtin.include_tasks: tasks/html_report.yml
      vars:
        _given: "{{ lookup('poolops.htcondor.runbook_inputs', 'html', 'stuck_after') }}"
        _stuck_for: "{{ _given.stuck_after | default('12h') }}"
      when: "'html' in _given"
