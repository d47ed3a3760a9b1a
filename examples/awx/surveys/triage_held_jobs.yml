---
# Made by `make generate` from plugins/module_utils/_ops/jobs/triage/interface.py.
name: triage_held_jobs
description: Deal with held jobs by rules
spec:
  - variable: poolops_owners
    type: text
    required: false
    question_name: Owners
    min: 0
    max: 100000
  - variable: poolops_memory_factor
    type: float
    required: false
    question_name: Memory factor
    min: 0
    max: 2147483647
    default: 2
  - variable: poolops_memory_max
    type: text
    required: false
    question_name: Most memory, such as 8GB
    min: 0
    max: 100000
    default: 16GB
  - variable: poolops_rules
    type: textarea
    required: false
    question_name: Rules in place of the default ones (as YAML)
    min: 0
    max: 1000000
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
