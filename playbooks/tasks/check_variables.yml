---
# Before anything is done. `_takes` names all that the runbook reads, and `_needs` what it cannot do without.
- name: Check the variables
  ansible.builtin.assert:
    that:
      - lookup('poolops.htcondor.runbook_inputs', *_takes, complete=true) is mapping
      - _needs | default('') != 'selection' or _selected | length > 0
      # A play that matches no host would succeed.
      - _needs | default('') != 'hosts' or _hosts | length > 0
      - _needs | default('') != 'one_host' or _hosts == [poolops_hosts | default('')]
    fail_msg: "{{ _lacking[_needs | default('')] | default('') }}"
    quiet: true
  run_once: true  # noqa: run-once[task]
  vars:
    _selected: "{{ lookup('poolops.htcondor.runbook_inputs', 'selection') | reject('eq', 'heartbeat_attribute') | list }}"
    _hosts: "{{ query('ansible.builtin.inventory_hostnames', poolops_hosts | default('!all', true)) }}"
    _lacking:
      hosts: Set poolops_hosts to hosts or groups of the inventory. It is not set, or matches none.
      one_host: Set poolops_hosts to the name of one host of the inventory.
      selection: >-
        No jobs are selected. Set poolops_ids, poolops_owners, poolops_status, poolops_hold_codes, poolops_hold_subcodes,
        poolops_constraint, poolops_match, poolops_exclude or poolops_stuck_for.
