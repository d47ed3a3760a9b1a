---
# All nodes at once, since nothing is changed
- name: See what emptying would do
  poolops.htcondor.node:
  module_defaults:
    poolops.htcondor.node: "{{ _closing | combine(_emptying) }}"
  register: _emptied

- name: See what the work would do
  ansible.builtin.include_tasks:
    file: "{{ _tasks_file }}"
    # Its tasks give their options themselves.
    apply: {environment: {POOLOPS_OPTION_NAMES: ""}}
  when: _tasks_file | length > 0

- name: Give the figures to AWX
  ansible.builtin.set_stats:
    data:
      node_maintenance: >-
        {{ {inventory_hostname: {'evicted': _emptied.evicted | length, 'open': _ours | bool and not _found.draining}} }}

- name: Show the plan  # noqa: run-once[task]
  poolops.htcondor.show_result:
    module: node
    result: "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '_emptied'))) }}"
    by_host: true
    options: "{{ _emptying }}"
    max_rows: "{{ _max_rows }}"
  run_once: true
