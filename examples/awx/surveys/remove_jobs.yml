---
name: remove_jobs
description: ""
spec:
  - {variable: poolops_schedds, type: text, required: false, question_name: "Schedds (names or globs; empty for all)"}
  - {variable: poolops_ids, type: text, required: false, question_name: "Job or cluster ids (with one schedd)"}
  - {variable: poolops_owners, type: text, required: false, question_name: "Owners"}
  - {variable: poolops_hold_codes, type: text, required: false, question_name: "Hold codes"}
  - {variable: poolops_match, type: text, required: false, question_name: "Text in the output's name or the hold reason"}
  - {variable: poolops_constraint, type: text, required: false, question_name: "ClassAd constraint"}
  - {variable: poolops_status, type: text, required: false, question_name: "Statuses"}
  - {variable: poolops_reason, type: text, required: false, question_name: "Reason"}
  - {variable: poolops_max_jobs, type: text, required: false, question_name: "Most jobs to change (empty for 1000)"}
  - {variable: poolops_on_max_jobs, type: text, required: false, question_name: "If more would change: fail or take_turns"}
