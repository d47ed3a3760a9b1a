---
name: export_status
description: ""
spec:
  - {variable: poolops_index, type: text, required: false, question_name: "Index (empty for condor_status)"}
  - {variable: poolops_run_index, type: text, required: false, question_name: "Index of runs (empty for the index's name and _runs)"}
  - {variable: poolops_after, type: text, required: false, question_name: "How far back at first (empty for 1h)"}
  - {variable: poolops_site_map, type: textarea, required: false, max: 1000000, question_name: "Site map, as YAML (empty keeps what is known)"}
