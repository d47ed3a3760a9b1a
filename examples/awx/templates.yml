---
# Made by `make generate` from the declarations in plugins/module_utils.
templates:
  - name: apel_fixup
    summary: Audit and repair APEL accounting
    on_hosts: true
    credentials: []
    approval: false
  - name: close_black_hole
    summary: Close a node that ends jobs quickly and badly
    on_hosts: true
    credentials: []
    approval: false
  - name: close_node
    summary: Close execution points, and let their running jobs go on
    on_hosts: true
    credentials: []
    approval: false
  - name: close_schedd
    summary: Close access points to new submissions, and let their queues run out
    on_hosts: true
    credentials: []
    approval: false
  - name: deploy_watcher
    summary: Deploy the journal watcher
    on_hosts: true
    credentials: []
    approval: false
  - name: edit_jobs
    summary: Set attributes of jobs
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: true
  - name: export_status
    summary: Export slot status and job claims
    on_hosts: false
    credentials:
      - HTCondor pool
      - Search server
    approval: false
  - name: glidein_entry_report
    summary: Report on a glidein entry
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: false
  - name: hold_jobs
    summary: Hold jobs
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: true
  - name: node_maintenance
    summary: Empty execution points a few at a time, work on them, and open them again
    on_hosts: true
    credentials:
      - HTCondor pool
    approval: false
  - name: open_node
    summary: Open execution points, whoever closed them
    on_hosts: true
    credentials: []
    approval: false
  - name: open_schedd
    summary: Open access points to new submissions
    on_hosts: true
    credentials: []
    approval: false
  - name: plan_downtime
    summary: Plan a downtime of execution points, or remove it
    on_hosts: true
    credentials:
      - HTCondor pool
    approval: false
  - name: pool_health
    summary: Check whether the pool is healthy
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: false
  - name: pool_report
    summary: Report on the pool
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: false
  - name: release_jobs
    summary: Edit held jobs and release them
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: true
  - name: remove_jobs
    summary: Remove jobs
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: true
  - name: renew_tokens
    summary: Keep a token on each host fresh, signed on the central manager
    on_hosts: true
    credentials: []
    approval: false
  - name: resubmit_jobs
    summary: Restart jobs in place
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: true
  - name: roll_out_config
    summary: Change a file of HTCondor's configuration, on one host first and then in growing
      batches
    on_hosts: true
    credentials:
      - HTCondor pool
    approval: false
  - name: set_user
    summary: Set a user's share, or stop them from submitting
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: false
  - name: tell_owners
    summary: Write to the owners of jobs that need attention
    on_hosts: false
    credentials:
      - HTCondor pool
      - Mail server
    approval: false
  - name: triage_held_jobs
    summary: Deal with held jobs by rules
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: true
  - name: undo_change
    summary: Take a change back
    on_hosts: true
    credentials:
      - HTCondor pool
    approval: true
  - name: usage_report
    summary: Report who used and wasted what
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: false
  - name: why_idle
    summary: Say why jobs are idle, and what would make them start
    on_hosts: false
    credentials:
      - HTCondor pool
    approval: false
