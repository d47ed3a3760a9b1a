---
# Made by `make generate` from plugins/module_utils/_ops/hosts/schedd/interface.py.
name: close_schedd
description: Close access points to new submissions, and let their queues run out
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_reason
    type: text
    required: false
    question_name: Reason
    min: 0
    max: 100000
