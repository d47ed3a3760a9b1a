---
- name: Run pool_report
  ansible.builtin.import_playbook: poolops.htcondor.pool_report
