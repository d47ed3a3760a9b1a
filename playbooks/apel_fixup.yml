---
# Variables: docs/runbooks.md
- name: Check the hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that there are some
      ansible.builtin.import_tasks: tasks/require_hosts.yml
      when: poolops_hosts | default('') | length > 0

- name: Audit and repair APEL accounting
  hosts: "{{ poolops_hosts | default('localhost', true) }}"
  gather_facts: false
  module_defaults:
    poolops.htcondor.apel_fixup: "{{ lookup('poolops.htcondor.runbook_inputs', 'apel') }}"
  tasks:
    - name: Audit
      poolops.htcondor.apel_fixup:
        on_error: warn
      check_mode: true
      changed_when: false
      register: _audit

    - name: Show the audit
      ansible.builtin.debug:
        msg: "{{ lookup('ansible.builtin.template', 'apel_audit.txt.j2').splitlines() }}"

    - name: Repair
      poolops.htcondor.apel_fixup:
      register: _repair
      failed_when: false
      when: _audit.files | length + _audit.errors | length > 0

    - name: Show the files
      ansible.builtin.debug:
        msg: "{{ ['Check mode, nothing was written. It would write:' if ansible_check_mode else 'Written:'] + _repair.files }}"
      when: _repair.files | default([]) | length > 0

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          apel_fixup: "{{ {inventory_hostname: _figures} }}"
      vars:
        _figures: >-
          {{ {'written': _repair.written | default({'blah': 0, 'batch': 0}),
              'jobs_missing': _audit.audit | sum(attribute='jobs_missing'),
              'errors': _audit.errors.values() | sum(attribute='count'),
              'billed_twice': _audit.billed_twice.count} }}

    - name: Fail if the repair did
      ansible.builtin.fail:
        msg: "{{ _repair.msg }}"
      when: _repair.msg is defined
