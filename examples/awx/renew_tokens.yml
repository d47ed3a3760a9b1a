---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
- name: Run renew_tokens
  ansible.builtin.import_playbook: poolops.htcondor.renew_tokens
