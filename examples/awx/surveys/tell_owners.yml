---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/digest/interface.py.
name: tell_owners
description: Write to the owners of jobs that need attention
spec:
  - variable: poolops_owners
    type: text
    required: false
    question_name: Owners
    min: 0
    max: 100000
  - variable: poolops_exclude_owners
    type: text
    required: false
    question_name: Exclude owners
    min: 0
    max: 100000
  - variable: poolops_addresses
    type: textarea
    required: false
    question_name: Addresses (as YAML)
    min: 0
    max: 1000000
  - variable: poolops_remind_after
    type: text
    required: false
    question_name: Remind after
    min: 0
    max: 100000
    default: 7d
  - variable: poolops_state_file
    type: text
    required: false
    question_name: A lasting file for what was told
    min: 0
    max: 100000
  - variable: poolops_greeting
    type: text
    required: false
    question_name: Greeting
    min: 0
    max: 100000
    default: Hello {owner},
  - variable: poolops_signature
    type: text
    required: false
    question_name: Signature
    min: 0
    max: 100000
    default: The administrators of your HTCondor pool
