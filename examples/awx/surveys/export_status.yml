---
name: export_status
description: ""
spec:
  - {variable: poolops_index, type: text, required: false, question_name: "Index (empty for condor_status)"}
  - {variable: poolops_after, type: text, required: false, question_name: "How far back at first (empty for 1h)"}
  - {variable: poolops_site_map, type: textarea, required: false, question_name: "Site map, as YAML"}
