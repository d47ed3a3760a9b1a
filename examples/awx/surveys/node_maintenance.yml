---
name: node_maintenance
description: ""
spec:
  - {variable: poolops_hosts, type: text, required: true, question_name: "Execution points"}
  - {variable: poolops_serial, type: text, required: false, question_name: "Hosts at a time (empty for 1)"}
  - {variable: poolops_reason, type: text, required: false, question_name: "Reason"}
  - {variable: poolops_wait_timeout, type: text, required: false, question_name: "Longest wait for jobs (empty for 1h)"}
  - {variable: poolops_reboot, type: text, required: false, question_name: "Reboot (true or false)"}
  - {variable: poolops_tasks_file, type: text, required: false, question_name: "Tasks file in this project"}
