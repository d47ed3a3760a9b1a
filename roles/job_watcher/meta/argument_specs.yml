---
# Made by `make generate` from plugins/module_utils/_flows/fleet/deploy_watcher.py.
argument_specs:
  main:
    short_description: Run poolops watch as a systemd service beside a schedd
    description:
      - Installs the service C(poolops-watch-NAME), which runs as the journal's owner and sends
        events to journald and to the other sinks that are given. It needs root, systemd and
        Python 3.9.
    options:
      job_watcher_name:
        description: Names the instance, of which a host can have one for each schedd. Letters,
          digits, C(_) and C(-).
        type: str
        default: default
      job_watcher_state:
        description: V(absent) removes the service, its program and its checkpoints. A file
          of events stays.
        type: str
        choices: [present, absent]
        default: present
      job_watcher_journal:
        description: The schedd's C(job_queue.log). By default, C(JOB_QUEUE_LOG) of the host's
          configuration.
        type: str
        default: ''
      job_watcher_python:
        description: The Python that runs it. Where that has C(classad2), requests that are
          expressions are evaluated.
        type: str
        default: /usr/bin/python3
      job_watcher_options:
        description: The long flags of C(poolops watch), with C(_) for C(-). C(format) is V(json)
          by default; V(none) keeps events out of journald. C(file_mode) is V(0640) by default.
        type: dict
        default: {}
        options:
          users:
            description: Owners, as alice or alice@example.org.
            type: raw
          owners:
            description: Another name for C(users).
            type: raw
          groups:
            description: Accounting groups, with their subgroups.
            type: raw
          machines:
            description: Hosts, their short names, or slots.
            type: raw
          jobs:
            description: Jobs or clusters, as 12.3, 12 or SCHEDD#12.3.
            type: raw
          ids:
            description: Another name for C(jobs).
            type: raw
          schedds:
            description: Names of schedds, or their short names.
            type: raw
          hold_codes:
            description: Only holds with these numbers in HoldReasonCode.
            type: raw
          hold_subcodes:
            description: Only holds with these in HoldReasonSubCode.
            type: raw
          event:
            description: Kinds of event.
            type: raw
          abnormal:
            description: Only flagged, evicted, held, unexpected, black_hole and gap events.
            type: raw
          short:
            description: A run below this is short. The program's default is V(60).
            type: raw
          big_cpus:
            description: A request for more CPUs is big. The program's default is V(16).
            type: raw
          big_memory:
            description: A request for more memory is big. In GB, or with a unit. The program's
              default is V(32).
            type: raw
          big_disk:
            description: A request for more disk is big. In GB, or with a unit. The program's
              default is V(100).
            type: raw
          black_hole_jobs:
            description: So many short, bad ends make a host a black hole. The program's default
              is V(10).
            type: raw
          black_hole_owners:
            description: A black hole's jobs have at least so many owners. The program's default
              is V(2).
            type: raw
          black_hole_window:
            description: A black hole's jobs end within this time. The program's default is
              V(10m).
            type: raw
          format:
            description: The form of standard output. One of V(text), V(json), V(none). The
              program's default is V(text).
            type: raw
          headings:
            description: Headings above lines of text; auto means on a terminal. One of V(auto),
              V(always), V(never). The program's default is V(auto).
            type: raw
          file:
            description: Append JSON Lines to this file.
            type: raw
          file_mode:
            description: The mode of a new file, less the umask. The program's default is V(0600).
            type: raw
          webhook:
            description: Post each event to this address. A secret one belongs with the secrets.
            type: raw
          webhook_batch:
            description: Post lists of up to so many events, not single ones.
            type: raw
          webhook_text:
            description: Add a line of text for Slack or Mattermost.
            type: raw
          webhook_fold:
            description: Alike events within this time make one chat message. The program's
              default is V(10).
            type: raw
          webhook_ca_cert:
            description: The authorities to trust for the webhook.
            type: raw
          search_url:
            description: Index events on this server, or these nodes.
            type: raw
          search_backend:
            description: What the server is. One of V(elasticsearch), V(opensearch). The program's
              default is V(elasticsearch).
            type: raw
          search_index:
            description: The index for events. The program's default is V(condor_events).
            type: raw
          search_ca_cert:
            description: The authorities to trust for the server.
            type: raw
          search_validate_certs:
            description: Whether to verify the server's certificate. One of V(true), V(false).
              The program's default is V(true).
            type: raw
          timeout:
            description: How long each request to a sink may take. The program's default is
              V(30).
            type: raw
      job_watcher_secrets:
        description: Its secrets, and a C(webhook) whose URL is one. They go into a file that
          only root and the journal's group can read.
        type: dict
        default: {}
        options:
          webhook:
            description: Post each event to this address. A secret one belongs with the secrets.
            type: raw
          webhook_token:
            description: The webhook's bearer token.
            type: raw
          search_bearer_token:
            description: A token to send to the server as it is.
            type: raw
          search_api_key:
            description: An API key, encoded or as id:key.
            type: raw
          search_username:
            description: A user for basic authentication.
            type: raw
          search_password:
            description: That user's password.
            type: raw
          search_token_url:
            description: The address of an OAuth2 issuer.
            type: raw
          search_client_id:
            description: The OAuth2 client.
            type: raw
          search_client_secret:
            description: That client's secret.
            type: raw
        no_log: true
      job_watcher_pip_args:
        description: More arguments for the C(pip install) of the search sink's libraries.
        type: list
        elements: str
        default: []
