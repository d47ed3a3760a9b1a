---
- name: Deploy a watcher
  ansible.builtin.import_playbook: poolops.htcondor.deploy_watcher
