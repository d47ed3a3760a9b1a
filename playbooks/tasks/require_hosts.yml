---
# A play that matches no host would succeed.
- name: Check that hosts are named
  ansible.builtin.assert:
    that: query('ansible.builtin.inventory_hostnames', poolops_hosts | default('!all', true)) | length > 0
    fail_msg: Set poolops_hosts to hosts or groups of the inventory. It is not set, or matches none.
    quiet: true
