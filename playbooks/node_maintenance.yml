---
# Variables: docs/reference/runbooks.md
- name: Prepare
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'node_maintenance') }}"
  any_errors_fatal: true
  gather_facts: false
  become: true
  environment: &names
    POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'node_maintenance') | to_json }}"
  vars_files: &files [vars/operator.yml, vars/node_maintenance.yml]
  tasks:
    - name: Check the variables
      poolops.htcondor.runbook:
        name: node_maintenance
        run: false
      run_once: true  # noqa: run-once[task]

    - name: Check the tasks file and the canary's user, before anything is closed
      ansible.builtin.fail:
        msg: >-
          {{ 'poolops_tasks_file: there is no file ' ~ _tasks_file ~ ' on the controller.' if _lacks_file | bool
             else 'Set poolops_canary_user too. Without it no canary is sent.' }}
      vars:
        _lacks_file: "{{ _tasks_file | length > 0 and _tasks_file is not file }}"
      when: _lacks_file | bool or (_given.canary_user is not defined and _given | select('match', 'canary_') | list | length > 0)

    # Otherwise a node whose turn comes after 18:00 would wait until the next day.
    - name: Turn a time of day into one deadline for all nodes
      poolops.htcondor.node:
        wait_timeout: "{{ _given.wait_timeout }}"
      when: _given.wait_timeout is defined
      run_once: true  # noqa: run-once[task]
      register: _clock

    - name: Ask for every node's state
      poolops.htcondor.node:
      module_defaults:
        poolops.htcondor.node: "{{ _patience }}"
      when: _given.close_first | default(false) or _given.canary_user is defined or ansible_check_mode
      register: _found

    - name: See that canaries can be sent, before anything is closed
      poolops.htcondor.canary:
        machines: ["{{ _found.machine }}"]
      module_defaults: &canary_options
        poolops.htcondor.canary: "{{ lookup('poolops.htcondor.runbook_inputs', 'node_maintenance', module='canary') }}"
      environment: &canary_names
        POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'node_maintenance', module='canary') | to_json }}"
      when: _given.canary_user is defined
      check_mode: true
      run_once: true  # noqa: run-once[task]
      delegate_to: localhost
      become: false
      vars: &on_the_controller
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
        # Without pipelining, Ansible writes a module's arguments, and so the token, to a temporary file.
        ansible_pipelining: true

    - name: Go on to the plan, or close all nodes first
      ansible.builtin.include_tasks: tasks/{{ 'maintenance_plan' if ansible_check_mode else 'close_first' }}.yml
      when: ansible_check_mode or (_given.close_first | default(false) and _ours | bool)

- name: Maintain execution points, a few at a time
  hosts: "{{ '!all' if ansible_check_mode else lookup('poolops.htcondor.runbook_hosts', 'node_maintenance') }}"
  serial: "{{ lookup('poolops.htcondor.runbook_inputs', 'serial').serial | default(1, true) }}"
  any_errors_fatal: true
  gather_facts: false
  become: true
  environment: *names
  vars_files: *files
  module_defaults:
    poolops.htcondor.node: "{{ _patience }}"
  tasks:
    - name: Ask for the node's state
      poolops.htcondor.node:
      register: _found

    - name: Empty it
      poolops.htcondor.node:
      module_defaults:
        poolops.htcondor.node: "{{ _closing | combine(_emptying) }}"
      register: _emptied

    - name: Show the emptied node
      poolops.htcondor.show_result:
        module: node
        result: "{{ _emptied | combine({'change': none}) }}"
        options: "{{ _emptying }}"
        max_rows: "{{ _max_rows }}"

    - name: Do the work
      ansible.builtin.include_tasks:
        file: "{{ _tasks_file }}"
        # Its tasks give their options themselves.
        apply: {environment: {POOLOPS_OPTION_NAMES: ""}}
      when: _tasks_file | length > 0

    - name: Run the work's handlers while the node is closed
      ansible.builtin.meta: flush_handlers

    - name: Reboot
      ansible.builtin.reboot:
      when: _given.reboot | default(false) | bool

    - name: Wait for its slots to return
      poolops.htcondor.node:
        timeout: "{{ _given.timeout | default('10m') }}"
      register: _returned

    - name: Require a passed canary
      when: _given.canary_user is defined and _ours | bool
      block:
        - name: Send it a canary
          poolops.htcondor.canary:
            machines: ["{{ _returned.machine }}"]
            wait_for_slot: "{{ _given.timeout | default(60) }}"
          module_defaults: *canary_options
          environment: *canary_names
          delegate_to: localhost
          become: false
          vars: *on_the_controller
          register: _canary
          failed_when: false

        - name: Stop unless it passed
          ansible.builtin.fail:
            msg: >-
              The node stays closed, since no canary passed:
              {{ _canary.machines[0].reason if _canary.machines is defined else _canary.msg }}
          when: not _canary.passed | default(false)

    - name: See whether somebody else has closed it meanwhile
      poolops.htcondor.node:
      register: _found

    - name: Open it
      poolops.htcondor.node:
        state: open
      when: _ours | bool
      register: _opened

    - name: Show the node as it is left
      poolops.htcondor.show_result:
        module: node
        result: "{{ _opened | combine({'change': none}) if _ours | bool else _found }}"
        max_rows: "{{ _max_rows }}"

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          node_maintenance: >-
            {{ {inventory_hostname: {'evicted': _emptied.evicted | length, 'open': _opened.state | default('') == 'open'}} }}
