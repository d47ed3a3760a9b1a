---
# Variables: docs/reference/runbooks.md
- name: Close a node that ends jobs quickly and badly
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'close_black_hole') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Check the variables
      poolops.htcondor.runbook:
        name: close_black_hole

    - name: Ask for its state
      poolops.htcondor.node:
      register: _found

    - name: Close it, unless somebody has
      poolops.htcondor.node:
        state: closed
        reason: "{{ omit if _found.stored_reason else 'Black hole, as seen by poolops watch' }}"
        closed_by: close_black_hole
        # Only a drain whose own START still lets jobs in
        cancel_drain: "{{ _found.state == 'open' }}"
      # A drain ends, and is lost in a restart, so a node that only drains is closed too.
      when: _found.state == 'open' or _found.stored_reason is none
      register: _closed

    - name: Show the node
      poolops.htcondor.show_result:
        module: node
        result: "{{ _found if _closed is skipped else _closed }}"
        max_rows: "{{ poolops_max_rows | default(omit, true) }}"

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          close_black_hole: "{{ {inventory_hostname: {'was_open': _found.state == 'open'}} }}"
