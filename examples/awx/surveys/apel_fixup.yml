---
name: apel_fixup
description: ""
spec:
  - {variable: poolops_hosts, type: text, required: true, question_name: "CE hosts"}
  - {variable: poolops_apel_since, type: text, required: false, question_name: "Jobs that ended since"}
  - {variable: poolops_apel_until, type: text, required: false, question_name: "Jobs that ended until"}
  - {variable: poolops_apel_sources, type: text, required: false, question_name: "History files (empty for the CE's own)"}
