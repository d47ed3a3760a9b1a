---
name: close_black_hole
description: ""
spec:
  - {variable: poolops_hosts, type: text, required: true, question_name: "The node"}
