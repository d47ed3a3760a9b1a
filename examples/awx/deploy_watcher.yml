---
# Made by `make generate` from plugins/module_utils/_flows/fleet/deploy_watcher.py.
- name: Run deploy_watcher
  ansible.builtin.import_playbook: poolops.htcondor.deploy_watcher
