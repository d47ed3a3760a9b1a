---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/why/interface.py.
name: why_idle
description: Say why jobs are idle, and what would make them start
spec:
  - variable: poolops_schedds
    type: text
    required: false
    question_name: Schedds (names or globs; empty for all)
    min: 0
    max: 100000
  - variable: poolops_ids
    type: text
    required: false
    question_name: Job or cluster ids (with one schedd)
    min: 0
    max: 100000
  - variable: poolops_owners
    type: text
    required: false
    question_name: Owners
    min: 0
    max: 100000
  - variable: poolops_constraint
    type: text
    required: false
    question_name: ClassAd constraint
    min: 0
    max: 100000
