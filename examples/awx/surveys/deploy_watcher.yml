---
name: deploy_watcher
description: ""
spec:
  - {variable: poolops_hosts, type: text, required: true, question_name: "Schedd hosts"}
  - {variable: poolops_watcher_name, type: text, required: false, question_name: "Instance"}
  - {variable: poolops_watcher_state, type: text, required: false, question_name: "present or absent"}
  - {variable: poolops_watcher_options, type: textarea, required: false, question_name: "Options, as YAML"}
  - {variable: poolops_watcher_secrets, type: password, required: false, question_name: "Secrets, as one line of YAML"}
