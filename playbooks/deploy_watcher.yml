---
# Variables: docs/reference/runbooks.md
- name: Deploy the journal watcher
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'deploy_watcher') }}"
  gather_facts: false
  become: true
  vars:
    _given: "{{ lookup('poolops.htcondor.runbook_inputs', 'deploy_watcher') }}"
  tasks:
    - name: Check the variables
      poolops.htcondor.runbook:
        name: deploy_watcher

    - name: Install or remove it
      ansible.builtin.import_role:
        name: poolops.htcondor.job_watcher
      vars:
        job_watcher_name: "{{ _given.name | default('default') }}"
        job_watcher_state: "{{ _given.state | default('present') }}"
        job_watcher_journal: "{{ _given.journal | default('') }}"
        job_watcher_python: "{{ _given.python | default('/usr/bin/python3') }}"
        job_watcher_options: "{{ _given.options | default({}) }}"
        job_watcher_secrets: "{{ _given.secrets | default({}) }}"
        job_watcher_pip_args: "{{ _given.pip_args.split() if _given.pip_args | default([]) is string else _given.pip_args | default([]) }}"

    - name: Report
      ansible.builtin.debug:
        msg: "poolops-watch-{{ _given.name | default('default') }} {{ 'would be' if ansible_check_mode else 'is' }} {{ _given.state | default('present') }}"

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          deploy_watcher: "{{ {inventory_hostname: _given.state | default('present')} }}"
