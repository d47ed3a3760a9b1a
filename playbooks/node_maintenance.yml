---
# Variables: docs/runbooks.md
- name: Prepare
  hosts: localhost,all  # whichever --limit leaves
  gather_facts: false
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [hosts, serial, node, tasks_file, reboot]
        _needs: hosts

- name: Maintain execution points, a few at a time
  hosts: "{{ poolops_hosts | default('!all', true) }}"
  serial: "{{ poolops_serial | default(1, true) }}"
  any_errors_fatal: true
  gather_facts: false
  become: true
  environment:
    POOLOPS_SPELLING: wait_timeout,timeout,evict,reason=poolops_*
  vars:
    _given: "{{ lookup('poolops.htcondor.runbook_inputs', 'node', 'tasks_file', 'reboot') }}"
    # By this a rerun knows the node that it left closed from one that somebody else closed.
    _reason: "node_maintenance: {{ _given.reason | default('planned work') | trim }}"
    _ours: "{{ _found.stored_reason is none or _found.stored_reason is match('node_maintenance: ') }}"
    _tasks_file: "{{ _given.tasks_file | default('') | expanduser }}"
  module_defaults:
    poolops.htcondor.node: "{{ _given | dict2items | selectattr('key', 'in', ['wait_timeout', 'timeout']) | items2dict }}"
  tasks:
    - name: Check the tasks file before anything is closed
      ansible.builtin.fail:
        msg: "poolops_tasks_file: there is no file {{ _tasks_file }} on the controller."
      when: _tasks_file | length > 0 and _tasks_file is not file

    - name: Ask for the node's state
      poolops.htcondor.node:
      register: _found

    - name: Empty it
      poolops.htcondor.node:
        state: empty
        reason: "{{ _reason if _ours | bool else omit }}"
        evict: "{{ _given.evict | default(false) }}"
      register: _emptied

    - name: Do the work
      ansible.builtin.include_tasks: "{{ _tasks_file }}"
      when: _tasks_file | length > 0

    - name: Run the work's handlers while the node is closed
      ansible.builtin.meta: flush_handlers

    - name: Reboot
      ansible.builtin.reboot:
      when: _given.reboot | default(false) | bool

    - name: Wait for its slots to return
      poolops.htcondor.node:
        timeout: "{{ _given.timeout | default('10m') }}"

    - name: Open it
      poolops.htcondor.node:
        state: open
      when: _ours | bool
      register: _opened

    - name: Report
      ansible.builtin.debug:
        msg: >-
          {{ 'Check mode, nothing was changed. ' if ansible_check_mode else '' }}{{ _found.jobs | length }} jobs were running,
          {{ _emptied.evicted | length }} evicted; {{ _ending }}
      vars:
        _ending: >-
          {{ 'left closed, as it was found' if not _ours | bool
             else 'open again' if _opened.state == 'open' else 'opened, but takes no jobs (' ~ _opened.reason ~ ')' }}

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          node_maintenance: >-
            {{ {inventory_hostname: {'evicted': _emptied.evicted | length, 'open': _opened.state | default('') == 'open'}} }}
