---
# Made by `make generate` from plugins/module_utils/_ops/hosts/schedd/interface.py.
name: open_schedd
description: Open access points to new submissions
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
