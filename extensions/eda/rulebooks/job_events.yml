---
# Variables and set-up: docs/watching.md
- name: React to the events of poolops watch
  # This becomes --limit, and `all` alone would keep the triage from running where the inventory has no localhost.
  hosts: all,localhost
  sources:
    - poolops.htcondor.watcher:
        host: "{{ listen_host | default('127.0.0.1') }}"
        port: "{{ listen_port | default(5000) }}"
        certfile: "{{ listen_certfile | default(none) }}"
        keyfile: "{{ listen_keyfile | default(none) }}"
        # Without the quotes that tojson adds, ansible-rulebook would take a token such as 123e45 for a number.
        token: "{{ POOLOPS_WEBHOOK_TOKEN | string | tojson }}"
  rules:
    - name: Triage after a hold for memory
      condition: event.payload.event == "held" and event.payload.hold_code in [21, 34] and event.payload.hold_subcode in [0, 102]
      # One run serves all holds of these seconds.
      throttle:
        once_after: 10 seconds
        group_by_attributes: [event.payload.event]
      action:
        run_playbook:
          name: poolops.htcondor.triage_held_jobs

    - name: Close a black hole
      enabled: false
      # The name comes from the host itself, and goes into a variable that Ansible would template.
      condition: event.payload.event == "black_hole" and event.payload.host is regex("^[A-Za-z0-9][A-Za-z0-9.-]*$")
      # For all hosts together: if many look bad at once, the fault is seldom theirs.
      throttle:
        once_within: 1 hour
        group_by_attributes: [event.payload.event]
      action:
        run_playbook:
          name: poolops.htcondor.close_black_hole
          extra_vars:
            poolops_hosts: "{{ event.payload.host }}"
