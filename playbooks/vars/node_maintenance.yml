---
_given: "{{ lookup('poolops.htcondor.runbook_inputs', 'node_maintenance') }}"
_tasks_file: "{{ _given.tasks_file | default('') | expanduser }}"
_max_rows: "{{ _given.max_rows | default(50) }}"
# By this a rerun knows the node that it left closed from one that somebody else closed.
_reason: "node_maintenance: {{ _given.reason | default('planned work') | trim }}"
_ours: "{{ _found.stored_reason is none or _found.stored_reason is match('node_maintenance: ') }}"
_closing: >-
  {{ ({'reason': _reason, 'closed_by': _operator, 'canary_user': _given.canary_user | default(none)} if _ours | bool else {})
     | combine(_patience) }}
_patience: "{{ {'timeout': _given.timeout | default(60)} }}"
_emptying:
  state: empty
  wait_timeout: "{{ _clock.deadline | default(none) or _given.wait_timeout | default('1h') }}"
  evict: "{{ _given.evict | default(false) }}"
