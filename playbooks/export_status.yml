---
# Variables: docs/runbooks.md
- name: Export slot status and job claims
  hosts: localhost
  gather_facts: false
  vars_files: vars/controller.yml
  environment:
    POOLOPS_SPELLING: >-
      url,backend,ca_cert,validate_certs,bearer_token,api_key,username,password,token_url,client_id,client_secret=poolops_search_*
      poolops_*
  module_defaults:
    poolops.htcondor.status_export: "{{ lookup('poolops.htcondor.runbook_inputs', 'pool', 'search', 'export') }}"
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [pool, search, export, max_rows]

    - name: Export
      poolops.htcondor.status_export:
      register: _export

    - name: Show how much of each site's CPU time was claimed
      ansible.builtin.debug:
        msg: "{{ _table.splitlines() + [_summary] }}"
      vars:
        _table: >-
          {{ _export.sites | poolops.htcondor.table(
               'site, slots, cpu_hours, finished, failed, removed, evicted, total',
               'Site, Slots, CPU hours, Finished, Failed, Removed, Evicted, Occupancy', max_rows=_max_rows) }}
        _summary: >-
          {{ 'Check mode, nothing was written. ' if ansible_check_mode else ''
          }}{{ _export.counts.slots }} slots, {{ _export.counts.new_runs }} new runs,
          {{ _export.counts.runs_without_slot }} runs without a slot{{
          ', %d documents migrated' | format(_export.migrated) if _export.migrated else '' }}

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          export_status: >-
            {{ _export.counts | combine({
                 'migrated': _export.migrated, 'unverifiable_runs': _export.unverifiable_runs,
                 'truncated': _export.truncated, 'not_contacted': _export.not_contacted | map(attribute='name') | list}) }}
        aggregate: false
