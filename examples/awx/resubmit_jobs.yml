---
- name: Run resubmit_jobs
  ansible.builtin.import_playbook: poolops.htcondor.resubmit_jobs
