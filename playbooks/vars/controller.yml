---
ansible_connection: local
ansible_python_interpreter: "{{ ansible_playbook_python }}"
# Without pipelining, Ansible writes a module's arguments, and so the token, to a temporary file.
ansible_pipelining: true
