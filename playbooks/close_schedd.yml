---
# Variables: docs/reference/runbooks.md
- name: Close access points to new submissions, and let their queues run out
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'close_schedd') }}"
  gather_facts: false
  become: true
  vars_files: vars/operator.yml
  tasks:
    - name: Close the schedd
      poolops.htcondor.runbook:
        name: close_schedd
        options:
          closed_by: "{{ _operator }}"
      register: _outcome

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data: "{{ _outcome.stats }}"
