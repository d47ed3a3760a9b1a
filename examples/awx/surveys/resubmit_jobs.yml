---
name: resubmit_jobs
description: ""
spec:
  - {variable: poolops_schedds, type: text, required: false, question_name: "Schedds (names or globs; empty for all)"}
  - {variable: poolops_ids, type: text, required: false, question_name: "Job or cluster ids (with one schedd)"}
  - {variable: poolops_owners, type: text, required: false, question_name: "Owners"}
  - {variable: poolops_hold_codes, type: text, required: false, question_name: "Hold codes"}
  - {variable: poolops_match, type: text, required: false, question_name: "Text in the output's name or the hold reason"}
  - {variable: poolops_constraint, type: text, required: false, question_name: "ClassAd constraint"}
  - {variable: poolops_status, type: text, required: false, question_name: "Statuses"}
  - {variable: poolops_stuck_for, type: text, required: false, question_name: "Stuck for (such as 12h)"}
  - {variable: poolops_add_sites, type: text, required: false, question_name: "Sites to add"}
  - {variable: poolops_remove_sites, type: text, required: false, question_name: "Sites to remove"}
  - {variable: poolops_redirector, type: text, required: false, question_name: "Redirector (a root:// URL)"}
  - {variable: poolops_raise_requests, type: textarea, required: false, question_name: "Requests to raise, as YAML"}
  - {variable: poolops_max_jobs, type: text, required: false, question_name: "Most jobs to change (empty for 1000)"}
  - {variable: poolops_on_max_jobs, type: text, required: false, question_name: "If more would change: fail or take_turns"}
