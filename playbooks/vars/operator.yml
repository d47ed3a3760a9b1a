---
# Who runs this playbook. On the hosts, everybody is the same account.
_operator: >-
  {{ lookup('poolops.htcondor.runbook_inputs', 'closed_by').closed_by | default(awx_user_name | default(''))
     or lookup('ansible.builtin.env', 'SUDO_USER') or lookup('ansible.builtin.env', 'USER') or 'ansible' }}
