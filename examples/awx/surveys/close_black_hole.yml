---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
name: close_black_hole
description: Close a node that ends jobs quickly and badly
spec:
  - variable: poolops_hosts
    type: text
    required: true
    question_name: Hosts or groups
    min: 0
    max: 100000
