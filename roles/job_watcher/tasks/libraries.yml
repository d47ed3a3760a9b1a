---
- name: Look for the search libraries
  ansible.builtin.command:
    argv: ["{{ _job_watcher_interpreter }}", -c, "import {{ _job_watcher_libraries | join(', ') }}"]
  register: _job_watcher_imports
  check_mode: false
  changed_when: ansible_check_mode and _job_watcher_imports.rc != 0
  failed_when: false

- name: Install them
  when: _job_watcher_imports.rc != 0
  block:
    # With the system's packages, among which classad2 may be
    - name: Make a virtual environment
      ansible.builtin.command:
        argv: ["{{ job_watcher_python }}", -m, venv, --system-site-packages, "{{ _job_watcher_home }}/venv"]
      changed_when: true

    - name: Install the search libraries
      ansible.builtin.command:
        argv: >-
          {{ ['sh', '-c', 'umask 022; chmod -R go+rX "$0"; exec "$0/bin/python" -m pip install --no-cache-dir "$@"',
              _job_watcher_home ~ '/venv'] + job_watcher_pip_args + _job_watcher_libraries.values() | list }}
      changed_when: true
