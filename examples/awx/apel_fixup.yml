---
- name: Run apel_fixup
  ansible.builtin.import_playbook: poolops.htcondor.apel_fixup
