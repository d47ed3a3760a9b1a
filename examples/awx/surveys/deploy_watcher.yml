---
# Made by `make generate` from plugins/module_utils/_flows/fleet/deploy_watcher.py.
name: deploy_watcher
description: Deploy the journal watcher
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_watcher_name
    type: text
    required: false
    question_name: Instance
    min: 0
    max: 100000
    default: default
  - variable: poolops_watcher_state
    type: multiplechoice
    required: false
    question_name: State
    choices: [present, absent]
    default: present
  - variable: poolops_watcher_options
    type: textarea
    required: false
    question_name: Options (as YAML)
    min: 0
    max: 1000000
  - variable: poolops_watcher_secrets
    type: password
    required: false
    question_name: Secrets, as one line of YAML
    min: 0
    max: 100000
