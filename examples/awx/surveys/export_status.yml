---
# Made by `make generate` from plugins/module_utils/_ops/export/interface.py.
name: export_status
description: Export slot status and job claims
spec:
  - variable: poolops_index
    type: text
    required: false
    question_name: Index
    min: 0
    max: 100000
    default: condor_status
  - variable: poolops_run_index
    type: text
    required: false
    question_name: Index of runs (empty for the index's name and _runs)
    min: 0
    max: 100000
  - variable: poolops_after
    type: text
    required: false
    question_name: How far back at first
    min: 0
    max: 100000
    default: 1h
  - variable: poolops_site_map
    type: textarea
    required: false
    question_name: Site map, as YAML (empty keeps what is known)
    min: 0
    max: 1000000
