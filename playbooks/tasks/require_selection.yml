---
- name: Check that jobs are selected
  ansible.builtin.assert:
    that: lookup('poolops.htcondor.runbook_inputs', 'selection') | reject('eq', 'heartbeat_attribute') | list | length > 0
    fail_msg: >-
      No jobs are selected. Set poolops_ids, poolops_owners, poolops_status, poolops_hold_codes, poolops_hold_subcodes,
      poolops_constraint, poolops_match, poolops_exclude or poolops_stuck_for.
    quiet: true
