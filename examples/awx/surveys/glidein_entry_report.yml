---
name: glidein_entry_report
description: ""
spec:
  - {variable: poolops_entry, type: text, required: true, question_name: "Factory entry"}
  - {variable: poolops_factory_collectors, type: text, required: false, question_name: "Collectors of the factories"}
  - {variable: poolops_factory_token, type: password, required: false, question_name: "Token for the factories"}
  - {variable: poolops_resources, type: text, required: false, question_name: "Resources (empty for those of the entry's slots)"}
