---
# Made by `make generate` from plugins/module_utils/_ops/query/usage/interface.py.
name: usage_report
description: Report who used and wasted what
spec:
  - variable: poolops_month
    type: text
    required: false
    question_name: Month (such as 2026-11, or last)
    min: 0
    max: 100000
  - variable: poolops_since
    type: text
    required: false
    question_name: Since
    min: 0
    max: 100000
  - variable: poolops_until
    type: text
    required: false
    question_name: Until
    min: 0
    max: 100000
  - variable: poolops_group_by
    type: text
    required: false
    question_name: Attributes to group by (empty for Owner)
    min: 0
    max: 100000
  - variable: poolops_owners
    type: text
    required: false
    question_name: Owners
    min: 0
    max: 100000
  - variable: poolops_schedds
    type: text
    required: false
    question_name: Schedds (names or globs; empty for all)
    min: 0
    max: 100000
  - variable: poolops_every
    type: multiplechoice
    required: false
    question_name: Also a series, by
    choices: [hour, day, week, month]
  - variable: poolops_capacity
    type: integer
    required: false
    question_name: The pool's cores in the period (empty for today's)
    min: 0
    max: 2147483647
