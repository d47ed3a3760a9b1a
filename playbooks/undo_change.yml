---
# Variables: docs/reference/runbooks.md
- name: Take a change back
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'undo_change') }}"
  gather_facts: false
  become: false
  vars_files: vars/controller.yml
  tasks:
    - name: Run, and hand on the figures even after a failure
      block:
        - name: Take a change back
          poolops.htcondor.runbook:
            name: undo_change
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{ _outcome.stats }}"
            aggregate: false
          when: _outcome.stats is defined

- name: Take it back on the hosts that it changed, if any
  hosts: "{{ _hosts | select('in', _known) | list or '!all' }}"
  gather_facts: false
  become: true
  vars: &of_the_change
    _figures: "{{ hostvars.localhost._outcome.stats.undo_change | default({}) }}"
    _hosts: "{{ _figures.hosts | default([]) }}"
    _known: "{{ groups.all | default([]) + ['localhost'] }}"
    _given: "{{ lookup('poolops.htcondor.runbook_inputs', 'force', 'reason', 'max_rows') }}"
  tasks:
    # A host that fails holds up no other, and is named below.
    - name: Put the earlier files back
      poolops.htcondor.host_undo:
        changes: "{{ _figures.runs }}"
        force: "{{ _given.force | default(false) }}"
        reason: "{{ _given.reason | default(omit) }}"
      environment:
        POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'undo_change') | to_json }}"
      register: _undone
      failed_when: false
      ignore_unreachable: true

- name: Sum up those hosts
  hosts: "{{ 'localhost' if _hosts else '!all' }}"
  gather_facts: false
  become: false
  vars: *of_the_change
  tasks:
    - name: Show the hosts, and fail if one did
      vars:
        _missing: {msg: "It is not in this inventory, or --limit leaves it out."}
        _answers: >-
          {{ dict(_hosts | zip(_hosts | map('extract', hostvars) | map(attribute='_undone', default=_missing))) }}
        # A host at which the change was cut off may never have got it.
        _untouched: >-
          {{ _answers | dict2items | selectattr('key', 'in', _figures.unsure) | selectattr('value.files', 'defined')
             | rejectattr('value.files') | map(attribute='key') | list }}
        _failed: "{{ _answers | dict2items | selectattr('value.msg', 'defined') | map(attribute='key') | list }}"
      block:
        - name: Show the hosts
          poolops.htcondor.show_result:
            module: host_undo
            result: "{{ _answers | dict2items | rejectattr('key', 'in', _untouched) | items2dict }}"
            by_host: true
            max_rows: "{{ _given.max_rows | default(omit) }}"

        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data:
              undo_change: >-
                {{ _figures | combine({
                     'changed': _outcomes | select('eq', 'changed') | list | length,
                     'unchanged': _outcomes | select('eq', 'unchanged') | list | length,
                     'skipped': _outcomes | select('eq', 'skipped') | list | length,
                     'failed': _failed | length}) }}
            aggregate: false
          vars:
            _outcomes: "{{ _answers.values() | map(attribute='files', default=[]) | flatten | map(attribute='outcome') | list }}"

        - name: Fail if a host did
          ansible.builtin.fail:
            msg: "The change is not undone on {{ _failed | join(', ') }}. Run this again when that is mended."
          when: _failed | length > 0
