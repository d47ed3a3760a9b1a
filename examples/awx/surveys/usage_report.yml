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
    question_name: Jobs that ended since
    min: 0
    max: 100000
  - variable: poolops_until
    type: text
    required: false
    question_name: Jobs that ended before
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
