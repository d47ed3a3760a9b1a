---
- name: Look for the unit
  ansible.builtin.stat:
    path: "{{ _job_watcher_unit }}"
  register: _job_watcher_installed

- name: Stop the service
  ansible.builtin.systemd_service:
    name: "{{ _job_watcher_service }}"
    enabled: false
    state: stopped
  when: _job_watcher_installed.stat.exists

- name: Remove its files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: ["{{ _job_watcher_home }}", "{{ _job_watcher_state_dir }}", "{{ _job_watcher_unit }}"]

- name: Make systemd forget it
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: _job_watcher_installed.stat.exists
