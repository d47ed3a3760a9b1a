---
# `_outcome` is the result of a write that ran with `failed_when: false`, so that a failure shows
# as a table and one message instead of the whole result. `_runbook` names the figures for AWX.
- name: Show the jobs, failures first
  ansible.builtin.debug:
    msg: "{{ (_table.splitlines() if _outcome.jobs else ['No job matches the selection.']) + _factories + [_summary] }}"
  vars:
    _table: >-
      {{ (_outcome.jobs | selectattr('outcome', 'eq', 'failed') | list
          + _outcome.jobs | rejectattr('outcome', 'eq', 'failed') | list)
         | poolops.htcondor.table(['schedd', 'id', 'outcome', 'reason'] + _extra, max_rows=_max_rows) }}
    _extra: >-
      {{ (['site'] if _outcome.jobs | selectattr('site', 'defined') | list else [])
         + (['foreseen'] if _outcome.jobs | selectattr('foreseen', 'defined') | list else [])
         + (['note'] if _outcome.jobs | selectattr('note', 'defined') | selectattr('note') | list else []) }}
    _factories: >-
      {{ (_outcome.factories | poolops.htcondor.table(
            ['schedd', 'id', 'outcome', 'reason'], ['schedd', 'factory', 'outcome', 'reason'])).splitlines()
         if _outcome.factories | default([]) else [] }}
    _summary: >-
      {{ 'Check mode, nothing was written. ' if ansible_check_mode else ''
      }}{{ _outcome.counts.changed }} changed, {{ _outcome.counts.unchanged }} unchanged,
      {{ _outcome.counts.skipped }} skipped, {{ _outcome.counts.failed }} failed
  when: _outcome.jobs is defined

- name: Give the figures to AWX
  ansible.builtin.set_stats:
    data: "{{ {_runbook: _outcome.counts | combine({'not_contacted': _outcome.not_contacted | map(attribute='name') | list})} }}"
    aggregate: false
  when: _outcome.jobs is defined

- name: Fail if anything did
  ansible.builtin.fail:
    msg: "{{ _outcome.msg }}"
  when: _outcome.msg is defined
