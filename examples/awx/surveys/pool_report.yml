---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/status/interface.py.
name: pool_report
description: Report on the pool
spec:
  - variable: poolops_schedds
    type: text
    required: false
    question_name: Schedds (names or globs; empty for all)
    min: 0
    max: 100000
  - variable: poolops_owners
    type: text
    required: false
    question_name: Owners
    min: 0
    max: 100000
  - variable: poolops_max_rows
    type: integer
    required: false
    question_name: Max rows
    min: 0
    max: 2147483647
    default: 50
