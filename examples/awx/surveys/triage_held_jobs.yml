---
name: triage_held_jobs
description: ""
spec:
  - {variable: poolops_owners, type: text, required: false, question_name: "Owners"}
  - {variable: poolops_memory_factor, type: text, required: false, question_name: "Memory factor (empty for 2)"}
  - {variable: poolops_memory_max, type: text, required: false, question_name: "Most memory, such as 8GB (empty for 16GB)"}
  - {variable: poolops_rules, type: textarea, required: false, question_name: "Rules in place of the default ones, as YAML"}
  - {variable: poolops_max_jobs, type: text, required: false, question_name: "Most jobs to change (empty for 1000)"}
  - {variable: poolops_on_max_jobs, type: text, required: false, question_name: "If more would change: fail or take_turns"}
