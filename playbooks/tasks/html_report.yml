---
# It goes on from pool_report's results, and waits for no daemon that was silent there.
- name: Write the page
  module_defaults:
    group/poolops.htcondor.pool: >-
      {{ lookup('poolops.htcondor.runbook_inputs', 'pool') | combine({'collectors': _schedds.contacted, 'schedds': _jobs.contacted}) }}
  block:
    - name: Add up the resources
      poolops.htcondor.slot_info:
        group_by: [State, PartitionableSlot, Cpus, Memory, GPUs]
      register: _resources

    - name: Find closed nodes
      poolops.htcondor.slot_info:
        constraint: PoolopsClosed
        group_by: [Machine, PoolopsClosedReason]
      register: _closed

    - name: Find stuck jobs
      poolops.htcondor.job_info:
        stuck_for: "{{ _stuck_for }}"
        group_by: [schedd, Owner]
      environment:
        POOLOPS_SPELLING: stuck_for=poolops_stuck_after poolops_*
      register: _stuck

    - name: Ask when the token expires
      poolops.htcondor.access_info:
        schedds: "{{ _jobs.contacted[:1] }}"
      register: _access

    - name: Write the file
      ansible.builtin.template:
        src: pool_report.html.j2
        dest: "{{ _given.html }}"
        mode: "0644"
      diff: false
