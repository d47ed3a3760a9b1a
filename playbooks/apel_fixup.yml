---
# Variables: docs/runbooks.md
- name: Prepare
  hosts: localhost,all  # whichever --limit leaves
  gather_facts: false
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [hosts, apel]
        _needs: "{{ 'hosts' if poolops_hosts | default('', true) else 'nothing' }}"

- name: Audit and repair APEL accounting
  hosts: "{{ poolops_hosts | default('localhost', true) }}"
  gather_facts: false
  module_defaults:
    poolops.htcondor.apel_fixup: "{{ lookup('poolops.htcondor.runbook_inputs', 'apel') }}"
  vars:
    _last: "{{ _audit if _repair is skipped else _repair }}"
  tasks:
    # A failure shows as the audit and one message, instead of the whole result.
    - name: Audit
      poolops.htcondor.apel_fixup:
      check_mode: true
      register: _audit
      changed_when: ansible_check_mode and _audit.files | default([]) | length > 0
      failed_when: _audit.audit is not defined

    - name: Show the audit
      ansible.builtin.debug:
        msg: "{{ lookup('ansible.builtin.template', 'apel_audit.txt.j2').splitlines() }}"

    - name: Repair
      poolops.htcondor.apel_fixup:
      register: _repair
      failed_when: false
      when: not ansible_check_mode and _audit.files | length > 0

    - name: Show the files
      ansible.builtin.debug:
        msg: "{{ ['Check mode, nothing was written. It would write:' if ansible_check_mode else 'Written:'] + _last.files }}"
      when: _last.files | default([]) | length > 0

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          apel_fixup: "{{ {inventory_hostname: _figures} }}"
      vars:
        _figures: >-
          {{ {'written': _last.written | default({'blah': 0, 'batch': 0}),
              'jobs_missing': _audit.audit | sum(attribute='jobs_missing'),
              'errors': _audit.errors.values() | sum(attribute='count'),
              'billed_twice': _audit.billed_twice.count} }}

    - name: Fail if anything did
      ansible.builtin.fail:
        msg: "{{ _last.msg }}"
      when: _last.msg is defined
