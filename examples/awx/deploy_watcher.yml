---
- name: Run deploy_watcher
  ansible.builtin.import_playbook: poolops.htcondor.deploy_watcher
