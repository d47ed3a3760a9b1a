---
# Variables: docs/reference/runbooks.md
- name: Close execution points, and let their running jobs go on
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'close_node') }}"
  gather_facts: false
  become: true
  vars_files: vars/operator.yml
  tasks:
    - name: Close the node
      poolops.htcondor.runbook:
        name: close_node
        options:
          closed_by: "{{ _operator }}"
      register: _outcome

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data: "{{ _outcome.stats }}"
