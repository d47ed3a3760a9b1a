---
argument_specs:
  main:
    short_description: Run poolops watch as a systemd service beside a schedd
    description:
      - Installs the service C(poolops-watch-NAME), which runs as the journal's owner and sends events to journald and
        to the other sinks that are given. It needs root, systemd and Python 3.9.
    options:
      job_watcher_name:
        description: Names the instance, of which a host can have one for each schedd. Letters, digits, C(_) and C(-).
        type: str
        default: default
      job_watcher_state:
        description: V(absent) removes the service, its program and its checkpoints. A file of events stays.
        type: str
        choices: [present, absent]
        default: present
      job_watcher_journal:
        description: The schedd's C(job_queue.log). By default, C(JOB_QUEUE_LOG) of the host's configuration.
        type: str
        default: ""
      job_watcher_python:
        description: The Python that runs it. Where that has C(classad2), requests that are expressions are evaluated.
        type: str
        default: /usr/bin/python3
      job_watcher_options:
        description:
          - The long options of C(poolops watch), with C(_) for C(-), such as C(file), C(webhook), C(search_url),
            C(users) or C(abnormal). C(format) is V(json) by default; V(none) keeps events out of journald.
        type: dict
        default: {}
      job_watcher_secrets:
        description:
          - Any of C(webhook_token), C(search_bearer_token), C(search_api_key), C(search_username), C(search_password),
            C(search_token_url), C(search_client_id) and C(search_client_secret), and a C(webhook) whose URL is a secret.
          - They go into a file that only root and the journal's group can read.
        type: dict
        default: {}
        no_log: true
      job_watcher_pip_args:
        description: More arguments for the C(pip install) of the search sink's libraries.
        type: list
        elements: str
        default: []
