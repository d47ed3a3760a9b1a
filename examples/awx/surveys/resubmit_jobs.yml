---
# Made by `make generate` from plugins/module_utils/_ops/jobs/resubmit/interface.py.
name: resubmit_jobs
description: Restart jobs in place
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
  - variable: poolops_status
    type: text
    required: false
    question_name: Status
    min: 0
    max: 100000
  - variable: poolops_stuck_for
    type: text
    required: false
    question_name: Stuck for
    min: 0
    max: 100000
  - variable: poolops_add_sites
    type: text
    required: false
    question_name: Sites to add
    min: 0
    max: 100000
  - variable: poolops_remove_sites
    type: text
    required: false
    question_name: Sites to remove
    min: 0
    max: 100000
  - variable: poolops_redirector
    type: text
    required: false
    question_name: Redirector (a root:// URL)
    min: 0
    max: 100000
  - variable: poolops_raise_requests
    type: textarea
    required: false
    question_name: Requests to raise (as YAML)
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
