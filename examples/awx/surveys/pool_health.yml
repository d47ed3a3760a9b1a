---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/health/interface.py.
name: pool_health
description: Check whether the pool is healthy
spec:
  - variable: poolops_fail_on
    type: multiplechoice
    required: false
    question_name: Fail from this status on
    choices: [never, warning, critical]
    default: never
  - variable: poolops_expected
    type: text
    required: false
    question_name: Daemons that must be there, such as schedd:ap1
    min: 0
    max: 100000
  - variable: poolops_mute
    type: text
    required: false
    question_name: Checks or subjects to mute
    min: 0
    max: 100000
