---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
name: node_maintenance
description: Empty execution points a few at a time, work on them, and open them again
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_serial
    type: text
    required: false
    question_name: Hosts at a time
    min: 0
    max: 100000
    default: '1'
  - variable: poolops_reason
    type: text
    required: false
    question_name: Reason
    min: 0
    max: 100000
  - variable: poolops_wait_timeout
    type: text
    required: false
    question_name: Longest wait for jobs (2h, 18:00 or 2026-03-01 06:00)
    min: 0
    max: 100000
    default: 1h
  - variable: poolops_evict
    type: multiplechoice
    required: false
    question_name: Evict
    choices: ['true', 'false']
    default: 'false'
  - variable: poolops_close_first
    type: multiplechoice
    required: false
    question_name: Close all hosts first
    choices: ['true', 'false']
    default: 'false'
  - variable: poolops_tasks_file
    type: text
    required: false
    question_name: Tasks file in this project
    min: 0
    max: 100000
  - variable: poolops_reboot
    type: multiplechoice
    required: false
    question_name: Reboot
    choices: ['true', 'false']
    default: 'false'
  - variable: poolops_canary_user
    type: text
    required: false
    question_name: Canary user
    min: 0
    max: 100000
