---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/why/interface.py.
- name: Run why_idle
  ansible.builtin.import_playbook: poolops.htcondor.why_idle
