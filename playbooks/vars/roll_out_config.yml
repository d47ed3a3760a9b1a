---
_given: "{{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config') }}"
_change: >-
  {{ _given | dict2items | selectattr('key', 'in', [
       'name', 'settings', 'use', 'merge', 'drop', 'state', 'restart', 'force',
       'on_override', 'on_misspelling', 'settle', 'timeout', 'wait_timeout'])
     | items2dict }}
_reach: >-
  {{ _given | dict2items | selectattr('key', 'in', ['collectors', 'schedds', 'condor_token', 'condor_token_file', 'condor_params'])
     | items2dict }}
_checks_health: "{{ _given.check_health | default(true) }}"
