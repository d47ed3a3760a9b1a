---
# Made by `make generate` from plugins/module_utils/_ops/apel/interface.py.
name: apel_fixup
description: Audit and repair APEL accounting
spec:
  - variable: poolops_hosts
    type: text
    required: false
    question_name: Hosts or groups
    min: 0
    max: 100000
  - variable: poolops_apel_since
    type: text
    required: false
    question_name: Jobs that ended since
    min: 0
    max: 100000
  - variable: poolops_apel_until
    type: text
    required: false
    question_name: Jobs that ended until
    min: 0
    max: 100000
  - variable: poolops_apel_sources
    type: text
    required: false
    question_name: History files (empty for the CE's own)
    min: 0
    max: 100000
