---
- name: Check the instance's name
  ansible.builtin.assert:
    that: job_watcher_name | string is match('[A-Za-z0-9][A-Za-z0-9_-]{0,63}\Z')
    fail_msg: job_watcher_name may have only letters, digits, _ and -.
    quiet: true

- name: Bring the watcher into its state
  ansible.builtin.include_tasks: "{{ job_watcher_state }}.yml"
