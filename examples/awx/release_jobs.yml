---
- name: Run release_jobs
  ansible.builtin.import_playbook: poolops.htcondor.release_jobs
