---
# Made by `make generate` from the declarations in plugins/module_utils.
templates: []
