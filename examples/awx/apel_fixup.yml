---
# Made by `make generate` from plugins/module_utils/_ops/apel/interface.py.
- name: Run apel_fixup
  ansible.builtin.import_playbook: poolops.htcondor.apel_fixup
  vars:
    # As root, like the other runbooks for hosts, unless the inventory says otherwise. AWX's own localhost has no sudo.
    ansible_become: "{{ hostvars[inventory_hostname].ansible_become | default(inventory_hostname != 'localhost') }}"
