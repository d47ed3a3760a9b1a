---
- name: Remove the watcher
  ansible.builtin.import_playbook: poolops.htcondor.deploy_watcher
  vars:
    poolops_watcher_state: absent

- name: See that nothing is left
  hosts: all
  gather_facts: false
  tasks:
    - name: Look for files, units and processes
      ansible.builtin.shell: |
        find /etc /opt /run /usr/local /var/lib -name '*poolops*'
        systemctl list-units --all --no-legend 'poolops*'
        grep -ls 'poolops[.]pyz' /proc/[0-9]*/cmdline
      register: _left
      changed_when: false
      failed_when: _left.stdout | length > 0
