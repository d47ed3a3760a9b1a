---
# Made by `make generate` from plugins/module_utils/_ops/query/entry.py.
name: glidein_entry_report
description: Report on a glidein entry
spec:
  - variable: poolops_entry
    type: text
    required: false
    question_name: Factory entry
    min: 0
    max: 100000
  - variable: poolops_factory_collectors
    type: text
    required: false
    question_name: Collectors of the factories
    min: 0
    max: 100000
  - variable: poolops_factory_token
    type: password
    required: false
    question_name: Token for the factories
    min: 0
    max: 100000
  - variable: poolops_resources
    type: text
    required: false
    question_name: Resources (empty for those of the entry's slots)
    min: 0
    max: 100000
