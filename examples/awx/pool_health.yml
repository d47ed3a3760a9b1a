---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/health/interface.py.
- name: Run pool_health
  ansible.builtin.import_playbook: poolops.htcondor.pool_health
