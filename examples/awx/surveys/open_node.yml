---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
name: open_node
description: Open execution points, whoever closed them
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_cancel_drain
    type: multiplechoice
    required: false
    question_name: Cancel drain
    choices: ['true', 'false']
    default: 'false'
  - variable: poolops_gpus
    type: text
    required: false
    question_name: Only these GPUs, such as GPU-a1b2c3d4
    min: 0
    max: 100000
