---
- name: Run triage_held_jobs
  ansible.builtin.import_playbook: poolops.htcondor.triage_held_jobs
