---
# Made by `make generate` from plugins/module_utils/_flows/undo/interface.py.
name: undo_change
description: Take a change back
spec:
  - variable: poolops_change
    type: text
    required: true
    question_name: Change (its id, or latest)
    min: 0
    max: 100000
    default: latest
  - variable: poolops_reason
    type: text
    required: false
    question_name: Reason
    min: 0
    max: 100000
  - variable: poolops_max_jobs
    type: integer
    required: false
    question_name: Most jobs to change
    min: 0
    max: 2147483647
    default: 1000
  - variable: poolops_on_max_jobs
    type: multiplechoice
    required: false
    question_name: If more jobs would change
    choices: [fail, take_turns]
    default: fail
  - variable: poolops_force
    type: multiplechoice
    required: false
    question_name: Force
    choices: ['true', 'false']
    default: 'false'
