---
- name: Run export_status
  ansible.builtin.import_playbook: poolops.htcondor.export_status
