---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
name: plan_downtime
description: Plan a downtime of execution points, or remove it
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_start
    type: text
    required: false
    question_name: Start (2026-03-01 06:00, in the nodes' time zone)
    min: 0
    max: 100000
  - variable: poolops_end
    type: text
    required: false
    question_name: End (a time, or a length such as 8h; empty to stay closed)
    min: 0
    max: 100000
  - variable: poolops_reason
    type: text
    required: false
    question_name: Reason
    min: 0
    max: 100000
  - variable: poolops_state
    type: multiplechoice
    required: false
    question_name: State
    choices: [present, absent]
  - variable: poolops_notice
    type: text
    required: false
    question_name: Time between the soft signal and the start (10m)
    min: 0
    max: 100000
  - variable: poolops_runtime
    type: text
    required: false
    question_name: Expression for a job's longest run in seconds
    min: 0
    max: 100000
  - variable: poolops_default_runtime
    type: text
    required: false
    question_name: Runtime of jobs that state none (1d)
    min: 0
    max: 100000
