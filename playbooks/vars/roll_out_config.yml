---
_given: "{{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config') }}"
_change: "{{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config', module='config') }}"
_checks_health: "{{ _given.check_health | default(true) }}"
