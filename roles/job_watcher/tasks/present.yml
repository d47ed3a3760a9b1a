---
- name: Check the host
  ansible.builtin.import_tasks: preflight.yml

- name: Make the instance's folder
  ansible.builtin.file:
    path: "{{ _job_watcher_home }}"
    state: directory
    mode: "0755"

- name: Install the program
  poolops.htcondor.watcher_program:
    dest: "{{ _job_watcher_home }}/poolops.pyz"

- name: Install what the search sink needs
  ansible.builtin.include_tasks: libraries.yml
  when: _job_watcher_searches | bool

- name: Make the folder of the file of events, unless it exists
  ansible.builtin.command:
    argv: [install, -d, -m, "0750", -o, "{{ _job_watcher_owner }}", -g, "{{ _job_watcher_group }}", "{{ job_watcher_options.file | dirname }}"]
    creates: "{{ job_watcher_options.file | dirname }}"
  when: job_watcher_options.file | default('', true) | length > 0

# Not no_log, which would hide why the program refuses the options. Ansible logs no `content`.
- name: Write the configuration
  ansible.builtin.copy:
    dest: "{{ _job_watcher_home }}/config.json"
    content: "{{ _job_watcher_config | to_nice_json }}"
    owner: root
    group: "{{ _job_watcher_group }}"
    mode: "0640"
    validate: "{{ _job_watcher_interpreter | quote }} {{ _job_watcher_home }}/poolops.pyz watch --check --config %s"
  diff: false

- name: Write the unit
  ansible.builtin.template:
    src: watcher.service.j2
    dest: "{{ _job_watcher_unit }}"
    mode: "0644"
  register: _job_watcher_written

# Not a handler: a play that fails before its handlers would leave the old settings running for ever.
- name: Find out whether the service is older than its files
  ansible.builtin.command:
    argv: [find, "{{ _job_watcher_unit }}", "{{ _job_watcher_home }}", -maxdepth, "1", -type, f, -cnewer, "{{ _job_watcher_home }}/started"]
  register: _job_watcher_newer
  check_mode: false
  changed_when: false
  failed_when: false

- name: Run the service
  vars:
    _outdated: "{{ _job_watcher_newer.rc != 0 or _job_watcher_newer.stdout | length > 0 }}"
  when: not (ansible_check_mode and _job_watcher_written is changed)
  block:
    - name: Start or restart it
      ansible.builtin.systemd_service:
        name: "{{ _job_watcher_service }}"
        enabled: true
        daemon_reload: "{{ _outdated }}"
        state: "{{ 'restarted' if _outdated | bool else 'started' }}"

    - name: Note when it was started
      ansible.builtin.file:
        path: "{{ _job_watcher_home }}/started"
        state: touch
        mode: "0644"
      when: _outdated | bool
