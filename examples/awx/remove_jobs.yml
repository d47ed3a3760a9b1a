---
- name: Run remove_jobs
  ansible.builtin.import_playbook: poolops.htcondor.remove_jobs
