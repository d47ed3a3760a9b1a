---
# Made by `make generate` from plugins/module_utils/_ops/users/user.py.
name: set_user
description: Set a user's share, or stop them from submitting
spec:
  - variable: poolops_name
    type: text
    required: true
    question_name: User
    min: 0
    max: 100000
  - variable: poolops_priority_factor
    type: float
    required: false
    question_name: Priority factor
    min: 0
    max: 2147483647
  - variable: poolops_ceiling
    type: text
    required: false
    question_name: Ceiling (cores, or none)
    min: 0
    max: 100000
  - variable: poolops_floor
    type: text
    required: false
    question_name: Floor (cores, or none)
    min: 0
    max: 100000
  - variable: poolops_all_groups
    type: multiplechoice
    required: false
    question_name: All groups
    choices: ['true', 'false']
    default: 'false'
  - variable: poolops_max_running
    type: text
    required: false
    question_name: Most running jobs on each schedd (or none)
    min: 0
    max: 100000
  - variable: poolops_enabled
    type: multiplechoice
    required: false
    question_name: May submit
    choices: ['true', 'false']
  - variable: poolops_reason
    type: text
    required: false
    question_name: Reason
    min: 0
    max: 100000
