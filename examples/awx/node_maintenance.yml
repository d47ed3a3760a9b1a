---
- name: Run node_maintenance
  ansible.builtin.import_playbook: poolops.htcondor.node_maintenance
