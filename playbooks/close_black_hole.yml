---
# Variables: docs/runbooks.md
- name: Prepare
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_variables.yml
      vars:
        _takes: [hosts]
        _needs: hosts

- name: Close a node that ends jobs quickly and badly
  hosts: "{{ poolops_hosts | default('!all', true) }}"
  gather_facts: false
  become: true
  tasks:
    - name: Close it
      # A host that calls itself `all` must not close the pool.
      when: inventory_hostname == poolops_hosts
      block:
        - name: Ask for its state
          poolops.htcondor.node:
          register: _found

        - name: Close it, unless somebody has
          poolops.htcondor.node:
            state: closed
            reason: Black hole, as seen by poolops watch
          when: _found.state == 'open'
