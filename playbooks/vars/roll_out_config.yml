---
_given: "{{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config') }}"
_change: >-
  {{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config', module='config')
     | combine({'content': lookup('ansible.builtin.file', _given.src, rstrip=false)} if _given.src is defined else {}) }}
_checks_health: "{{ _given.check_health | default(true) }}"
