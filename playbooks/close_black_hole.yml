---
# Variables: docs/runbooks.md
- name: Prepare
  hosts: localhost,all  # whichever --limit leaves
  gather_facts: false
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [hosts]
        # A host that calls itself `all` must not close the pool.
        _needs: one_host

- name: Close a node that ends jobs quickly and badly
  hosts: "{{ poolops_hosts | default('!all', true) }}"
  gather_facts: false
  become: true
  vars:
    # A drain ends, and is lost in a restart, so a node that only drains is closed too.
    _due: "{{ _found.state == 'open' or _found.stored_reason is none }}"
  tasks:
    - name: Ask for its state
      poolops.htcondor.node:
      register: _found

    - name: Close it, unless somebody has
      poolops.htcondor.node:
        state: closed
        reason: "{{ _found.stored_reason or 'Black hole, as seen by poolops watch' }}"
        # Only a drain whose own START still lets jobs in
        cancel_drain: "{{ _found.state == 'open' }}"
      when: _due | bool

    - name: Report
      ansible.builtin.debug:
        msg: "{{ ('It would be closed' if ansible_check_mode else 'Closed') if _due | bool else 'Left closed, as it was found' }}"

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          close_black_hole: "{{ {inventory_hostname: {'was_open': _found.state == 'open'}} }}"
