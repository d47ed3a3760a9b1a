---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
name: close_node
description: Close execution points, and let their running jobs go on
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
  - variable: poolops_gpus
    type: text
    required: false
    question_name: Only these GPUs, such as GPU-a1b2c3d4
    min: 0
    max: 100000
