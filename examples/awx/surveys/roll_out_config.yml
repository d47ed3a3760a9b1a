---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
name: roll_out_config
description: Change a file of HTCondor's configuration, on one host first and then in growing
  batches
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_config_name
    type: text
    required: true
    question_name: File in LOCAL_CONFIG_DIR, such as 50-site.conf
    min: 0
    max: 100000
  - variable: poolops_config_settings
    type: textarea
    required: false
    question_name: 'Knobs and values, such as {"UPDATE_INTERVAL": 600} (as YAML)'
    min: 0
    max: 1000000
  - variable: poolops_config_use
    type: text
    required: false
    question_name: Metaknobs, such as FEATURE:GPUs
    min: 0
    max: 100000
  - variable: poolops_config_restart
    type: multiplechoice
    required: false
    question_name: Restart daemons that need it
    choices: [never, if_needed]
    default: never
  - variable: poolops_batches
    type: text
    required: false
    question_name: Batches after the first host
    min: 0
    max: 100000
    default: 3,10,25%
  - variable: poolops_check_health
    type: multiplechoice
    required: false
    question_name: Check the pool's health
    choices: ['true', 'false']
    default: 'true'
  - variable: poolops_canary
    type: multiplechoice
    required: false
    question_name: Require a passed canary
    choices: ['true', 'false']
    default: 'false'
