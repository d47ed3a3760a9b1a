---
- name: Look for systemd
  ansible.builtin.stat:
    path: /run/systemd/system
  register: _job_watcher_systemd

- name: Ask Python for its version
  ansible.builtin.command:
    argv: ["{{ job_watcher_python }}", -c, "import sys; sys.exit(sys.version_info < (3, 9))"]
  register: _job_watcher_version
  check_mode: false
  changed_when: false
  failed_when: false

- name: Ask HTCondor for its journal
  ansible.builtin.command: condor_config_val JOB_QUEUE_LOG
  register: _job_watcher_knob
  check_mode: false
  changed_when: false
  failed_when: false
  when: job_watcher_journal | length == 0

- name: Look at the journal
  ansible.builtin.stat:
    path: "{{ _job_watcher_path }}"
    follow: true
    get_checksum: false
    get_mime: false
  register: _job_watcher_file

- name: Check the host
  ansible.builtin.fail:
    msg: "{{ _problems | join(' ') }}"
  when: _problems | length > 0
  vars:
    _file: "{{ job_watcher_options.file | default('/', true) }}"
    _problems: >-
      {{ ([] if _job_watcher_systemd.stat.exists else ['This host does not run systemd.'])
         + ([] if _job_watcher_version.rc == 0 else [job_watcher_python ~ ' is not Python 3.9 or later; set job_watcher_python.'])
         + ([] if _job_watcher_file.stat.isreg | default(false)
            else ['There is no journal at ' ~ _job_watcher_path ~ '; start the schedd once, or set job_watcher_journal.'])
         + ([] if _file is match('/[^\n"\\\\]*\Z') else ['The option file must be an absolute path without quotes or backslashes.']) }}

- name: Try the paths as the service's user
  ansible.builtin.command:
    argv: ["{{ job_watcher_python }}", "-", "{{ _paths | to_json | string }}"]
    stdin: "{{ lookup('ansible.builtin.file', 'check_paths.py') }}"
    expand_argument_vars: false
  register: _job_watcher_paths
  check_mode: false
  changed_when: false
  vars:
    _paths:
      uid: "{{ _job_watcher_owner }}"
      gid: "{{ _job_watcher_group }}"
      python: "{{ job_watcher_python }}"
      journal: "{{ _job_watcher_path }}"
      file: "{{ job_watcher_options.file | default('', true) }}"
      reads:
        webhook_ca_cert: "{{ job_watcher_options.webhook_ca_cert | default('', true) }}"
        search_ca_cert: "{{ job_watcher_options.search_ca_cert | default('', true) }}"

- name: Check the paths
  ansible.builtin.fail:
    msg: "{{ _job_watcher_paths.stdout_lines | join(' ') }}"
  when: _job_watcher_paths.stdout_lines | length > 0
