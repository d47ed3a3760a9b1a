---
# tests/integration/test_watcher_role.py boots the host, and runs this.
ansible:
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook: ["--inventory=${TESTBED_INVENTORY}"]
prerun: false
scenario:
  test_sequence: [check, converge, idempotence, verify, side_effect]
