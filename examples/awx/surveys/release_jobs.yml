---
# Made by `make generate` from plugins/module_utils/_ops/jobs/interface.py.
name: release_jobs
description: Edit held jobs and release them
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
  - variable: poolops_hold_codes
    type: text
    required: false
    question_name: Hold codes
    min: 0
    max: 100000
  - variable: poolops_match
    type: text
    required: false
    question_name: Text in the output's name or the hold reason
    min: 0
    max: 100000
  - variable: poolops_constraint
    type: text
    required: false
    question_name: ClassAd constraint
    min: 0
    max: 100000
  - variable: poolops_attributes
    type: textarea
    required: false
    question_name: Attributes to set (as YAML)
    min: 0
    max: 1000000
  - variable: poolops_expressions
    type: textarea
    required: false
    question_name: Expressions to set (as YAML)
    min: 0
    max: 1000000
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
