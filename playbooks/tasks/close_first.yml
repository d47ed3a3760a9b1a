---
- name: Close all nodes
  poolops.htcondor.node:
    state: closed
  module_defaults:
    poolops.htcondor.node: "{{ _closing }}"
