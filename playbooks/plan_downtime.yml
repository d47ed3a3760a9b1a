---
# Variables: docs/reference/runbooks.md
- name: Plan or remove a downtime of execution points
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'plan_downtime') }}"
  gather_facts: false
  become: true
  vars:
    _given: "{{ lookup('poolops.htcondor.runbook_inputs', 'plan_downtime', module='downtime') }}"
    _is_new: "{{ _given.start is defined and _given.state | default('') != 'absent' }}"
    # Each node is to give its own jobs the whole notice, however late the play reaches it.
    _is_now: "{{ _given.start | default('') | string | trim | lower == 'now' }}"
    _times: "{{ {'start': _first.downtime.start, 'end': _first.downtime.end} if _is_new | bool and not _is_now | bool else {} }}"
    _machines: "{{ ansible_play_hosts | map('extract', hostvars, '_found') | map(attribute='machine', default='') | select | list }}"
  tasks:
    - name: Check the variables
      poolops.htcondor.runbook:
        name: plan_downtime
        run: false
      run_once: true  # noqa: run-once[task]

    - name: Ask for each node's name in the pool
      poolops.htcondor.node:
        timeout: 5
      when: _is_new | bool
      register: _found
      # A node whose startd is down gets the downtime all the same, and fails then.
      failed_when: false

    - name: Turn the times into the same moments for all nodes, in the zone of the first
      poolops.htcondor.downtime:
      module_defaults:
        poolops.htcondor.downtime: "{{ _given }}"
      environment:
        POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'plan_downtime') | to_json }}"
      when: _is_new | bool
      check_mode: true
      diff: false
      run_once: true  # noqa: run-once[task]
      register: _first
      changed_when: false
      failed_when: _first.downtime is not defined

    - name: Show what it means for the pool
      when: _is_new | bool and _machines | length > 0
      run_once: true  # noqa: run-once[task]
      become: false
      block:
        - name: Match the idle jobs
          poolops.htcondor.downtime_info:
            machines: "{{ _machines }}"
            start: "{{ _times.start | default('now') }}"
            end: "{{ _first.downtime.end | default(omit, true) }}"
            notice: "{{ _given.notice | default(omit) }}"
            runtime: "{{ _given.runtime | default(omit) }}"
            default_runtime: "{{ _given.default_runtime | default(omit) }}"
          module_defaults:
            poolops.htcondor.downtime_info: "{{ lookup('poolops.htcondor.runbook_inputs', 'plan_downtime', module='downtime_info') }}"
          environment:
            POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'plan_downtime', module='downtime_info') | to_json }}"
          delegate_to: localhost
          vars:
            ansible_connection: local
            ansible_python_interpreter: "{{ ansible_playbook_python }}"
            # Without pipelining, Ansible writes a module's arguments, and so the token, to a temporary file.
            ansible_pipelining: true
          register: _effect
          failed_when: false

        - name: Show the cores that go and the idle jobs that must wait
          poolops.htcondor.show_result:
            module: downtime_info
            result: "{{ _effect }}"
            max_rows: "{{ poolops_max_rows | default(omit, true) }}"

        - name: Say what was not foreseen
          ansible.builtin.debug:
            msg: >-
              What it means for idle jobs was not foreseen: {{ _effect.msg | default('') }}
              Set poolops_collectors and a token to see it.
          when: _effect.foreseen is not defined

    - name: Plan or remove the downtime
      poolops.htcondor.runbook:
        name: plan_downtime
        options: "{{ _times }}"
      register: _outcome

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data: "{{ _outcome.stats }}"
