---
- name: Run close_black_hole
  ansible.builtin.import_playbook: poolops.htcondor.close_black_hole
