---
name: pool_report
description: ""
spec:
  - {variable: poolops_schedds, type: text, required: false, question_name: "Schedds (names or globs; empty for all)"}
  - {variable: poolops_owners, type: text, required: false, question_name: "Owners"}
  - {variable: poolops_max_rows, type: text, required: false, question_name: "Most rows in a table"}
