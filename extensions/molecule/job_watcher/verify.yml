---
- name: See that events arrive, and that a restart loses none
  hosts: all
  gather_facts: false
  tasks:
    - name: Run a job, and another while the service is killed and stopped
      ansible.builtin.shell:
        executable: /bin/bash
        cmd: |
          set -e -o pipefail
          job() {
            rm -f ~alice/job.log
            printf 'executable=/bin/true\nlog=job.log\n+Base=50\nrequest_memory=Base*2\nqueue\n' | runuser -l alice -c 'condor_submit -'
            condor_wait -wait 90 ~alice/job.log
          }
          job
          systemctl kill --signal=KILL poolops-watch-ap
          systemctl stop poolops-watch-ap
          job
          systemctl restart condor
          systemctl start poolops-watch-ap
      changed_when: true

    - name: Wait for the events in the file and in journald
      ansible.builtin.command: "{{ item }}"
      loop: ["cat '/var/log/job events/all.jsonl'", "journalctl --unit=poolops-watch-ap --output=cat --grep='^.\"id'"]
      register: _printed
      changed_when: false
      until: _printed.stdout.count('"completed"') >= 2
      retries: 30
      delay: 1

    - name: Check them
      ansible.builtin.assert:
        that:
          - _events | map(attribute='event') | list == ['submitted', 'started', 'completed'] * 2
          - _events | map(attribute='request_memory') | unique | list == [100]
      vars:
        _events: "{{ item.stdout_lines | unique | map('from_json') | list }}"
      loop: "{{ _printed.results }}"
      loop_control: {label: "{{ item.item }}"}

    - name: Check its user, its hardening and its secrets
      ansible.builtin.shell: |
        set -e
        pid=$(systemctl show --value --property=MainPID poolops-watch-ap)
        test "$(stat --format=%U /proc/$pid)" = condor
        systemd-analyze security --threshold=25 poolops-watch-ap
        test -z "$(grep -ls 's3c[r]et' /etc/systemd/system/poolops* /proc/$pid/cmdline /proc/$pid/environ)"
        runuser -u alice -- test ! -r /opt/poolops-watch-ap/config.json
      changed_when: false

- name: Change the configuration
  ansible.builtin.import_playbook: poolops.htcondor.deploy_watcher
  vars:
    poolops_watcher_options: {format: text, search_url: "127.0.0.1:1"}

- name: See that the service has taken it up
  hosts: all
  gather_facts: false
  tasks:
    - name: Submit a job
      ansible.builtin.command:
        cmd: runuser -l alice -c 'condor_submit -'
        stdin: "executable = /bin/true\nqueue"
      changed_when: true

    - name: Wait for a line of text, and for the search sink to find no server
      ansible.builtin.command: journalctl --unit=poolops-watch-ap --output=cat
      register: _log
      changed_when: false
      until: _log.stdout is search(' submitted +3.0 +alice') and _log.stdout is search('search. No answer')
      retries: 60
      delay: 1
