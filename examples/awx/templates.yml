---
# Made by `make generate` from the declarations in plugins/module_utils.
templates:
  - {name: try_it, summary: List jobs, on_hosts: false, credentials: [HTCondor pool], approval: false}
