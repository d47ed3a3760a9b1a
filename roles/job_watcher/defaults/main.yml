---
# Made by `make generate` from plugins/module_utils/_flows/fleet/deploy_watcher.py.
job_watcher_name: default
job_watcher_state: present
job_watcher_journal: ''
job_watcher_python: /usr/bin/python3
job_watcher_options: {}
job_watcher_secrets: {}
job_watcher_pip_args: []
