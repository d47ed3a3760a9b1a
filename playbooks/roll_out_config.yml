---
# Variables: docs/reference/runbooks.md
- name: Prepare
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'roll_out_config') }}"
  any_errors_fatal: true
  gather_facts: false
  vars_files: &files [vars/roll_out_config.yml]
  tasks:
    - name: Check the variables
      poolops.htcondor.runbook:
        name: roll_out_config
        run: false
      run_once: true  # noqa: run-once[task]

    - name: Note the pool's health  # noqa: run-once[task]
      poolops.htcondor.health_info:
      module_defaults: &health_options
        poolops.htcondor.health_info: "{{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config', module='health_info') }}"
      environment: &health_names
        POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'roll_out_config', module='health_info') | to_json }}"
      when: _checks_health | bool
      run_once: true
      delegate_to: localhost
      become: false
      vars: &on_the_controller
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
        # Without pipelining, Ansible writes a module's arguments, and so the token, to a temporary file.
        ansible_pipelining: true
      register: _health_before
      failed_when: false

    - name: Stop if its health cannot be seen
      ansible.builtin.fail:
        msg: >-
          The pool's health cannot be checked from here, so nothing was changed.
          {{ _health_before.msg | default('') or _health_before.findings[0].message | default('') }}
          Set poolops_collectors and a token, or poolops_check_health=false.
      when: _checks_health | bool and (_health_before.status is undefined or not _health_before.contacted)
      run_once: true  # noqa: run-once[task]

    # A host that fails here for another reason than its policy stops the roll-out at its own batch.
    - name: Preview the change on every host
      poolops.htcondor.config:
        foresee: host
      module_defaults:
        poolops.htcondor.config: "{{ _change }}"
      environment:
        POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'roll_out_config') | to_json }}"
      become: true
      check_mode: true
      diff: false
      register: _preview
      changed_when: false
      failed_when: false
      ignore_unreachable: true

    - name: Foresee its effect on the pool  # noqa: run-once[task]
      poolops.htcondor.config_effect_info:
        previews: "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '_preview'))) }}"
      module_defaults:
        poolops.htcondor.config_effect_info: >-
          {{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config', module='config_effect_info') }}
      environment:
        POOLOPS_OPTION_NAMES: >-
          {{ lookup('poolops.htcondor.option_names', 'roll_out_config', module='config_effect_info') | to_json }}
      run_once: true
      delegate_to: localhost
      become: false
      vars: *on_the_controller
      register: _effect
      failed_when: false

    - name: Show that effect
      poolops.htcondor.show_result:
        module: config_effect_info
        result: "{{ _effect }}"
      when: _effect.msg is undefined
      run_once: true  # noqa: run-once[task]

    - name: Stop if it is refused
      ansible.builtin.fail:
        msg: "{{ _effect.msg }}"
      when: _effect.msg is defined
      run_once: true  # noqa: run-once[task]

- name: Change the hosts, one first and then in growing batches
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'roll_out_config') }}"
  serial: >-
    {{ [1] + (poolops_batches | default('3,10,25%', true) | string | regex_findall('[0-9]+%?')) }}
  any_errors_fatal: true
  gather_facts: false
  become: true
  environment:
    POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'roll_out_config') | to_json }}"
  vars_files: *files
  vars:
    # A change that an interrupted roll-out has left unconfirmed is checked as a new one is.
    _is_new: "{{ _written.msg is undefined and _written.unconfirmed | default(false) and not ansible_check_mode }}"
    _batch: "{{ ansible_play_batch | map('extract', hostvars) }}"
    _goes_well: "{{ _batch | map(attribute='_trouble') | select | list | length == 0 }}"
  tasks:
    # A failure is noted instead, so that all hosts of the batch get as far as restoring.
    - name: Write the file, and keep the earlier one
      poolops.htcondor.config:
        foresee: host
        provisional: true
      module_defaults:
        poolops.htcondor.config: "{{ _change }}"
      register: _written
      failed_when: false
      ignore_unreachable: true

    - name: Note a failure
      ansible.builtin.set_fact:
        _trouble: "{{ _written.msg | default('') }}"

    - name: Send a canary
      when: _given.canary | default(false) and _is_new | bool and _goes_well | bool and _written.daemons | select('match', 'STARTD') | list | length > 0
      block:
        - name: Ask for the machine's name
          poolops.htcondor.node:
          register: _node
          failed_when: false
          ignore_unreachable: true

        - name: Run the canary
          poolops.htcondor.canary:
            machines: ["{{ _node.machine }}"]
            wait_for_slot: "{{ _given.canary_timeout | default('5m') }}"
          module_defaults:
            poolops.htcondor.canary: "{{ lookup('poolops.htcondor.runbook_inputs', 'roll_out_config', module='canary') }}"
          environment:
            POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'roll_out_config', module='canary') | to_json }}"
          delegate_to: localhost
          become: false
          vars: *on_the_controller
          when: _node.machine is defined
          register: _canary
          changed_when: false
          failed_when: false

        - name: Note a canary that did not pass
          ansible.builtin.set_fact:
            _trouble: >-
              No canary passed: {{ _canary.machines[0].reason if _canary.machines is defined else _canary.msg | default(_node.msg) }}
          when: not _canary.passed | default(false)

    # A daemon that has just been restarted needs a moment until the collectors know it again.
    - name: Compare the pool's health  # noqa: run-once[task]
      poolops.htcondor.health_info:
        baseline: "{{ _health_before.findings }}"
      module_defaults: *health_options
      environment: *health_names
      when:
        - _checks_health | bool and _goes_well | bool and not ansible_check_mode
        - _batch | selectattr('_written.unconfirmed') | list | length > 0
      run_once: true
      delegate_to: localhost
      become: false
      vars: *on_the_controller
      register: _health
      # A pool that can no longer be checked is not known to be well.
      until: >-
        _health.worse | default(['?']) | length == 0
        and (_health.status != 'unknown' or _health_before.status == 'unknown')
      retries: 2
      delay: 5
      ignore_errors: true

    - name: See that the daemons still live and the values still hold
      poolops.htcondor.config:
        provisional: true
      module_defaults:
        poolops.htcondor.config: "{{ _change }}"
      check_mode: true
      diff: false
      when: _is_new | bool and _goes_well | bool
      register: _held
      changed_when: false
      failed_when: false
      ignore_unreachable: true

    - name: Note what has become worse
      ansible.builtin.set_fact:
        _trouble: >-
          {{ _held.msg if _held.msg is defined
             else 'A daemon has ended since the change.' if _held is not skipped and _held.daemons != _written.daemons
             else 'A daemon no longer has the new values.' if _held.reconfigured | default(false)
             else 'The health of the pool can no longer be checked.' if _health is failed and _health.worse | default(['?']) == []
             else 'The health of the pool is worse. ' ~ _health.worse | default([_health.msg | default('')]) | join(' ') if _health is failed
             else '' }}
      when: _trouble | length == 0

    - name: Restore the batch
      poolops.htcondor.config:
        name: "{{ _change.name }}"
        state: restored
        restart: "{{ _change.restart | default(omit) }}"
        force: "{{ _change.force | default(omit) }}"
        settle: "{{ _change.settle | default(omit) }}"
        timeout: "{{ _change.timeout | default(omit) }}"
        wait_timeout: "{{ _change.wait_timeout | default(omit) }}"
      when: not _goes_well | bool and _written.unconfirmed | default(false) and not ansible_check_mode
      register: _restored
      failed_when: false
      ignore_unreachable: true

    - name: Confirm the change
      poolops.htcondor.config:
        settle: 0
      module_defaults:
        poolops.htcondor.config: "{{ _change }}"
      when: _is_new | bool and _goes_well | bool

    - name: Show the host
      poolops.htcondor.show_result:
        module: config
        result: "{{ _written if _restored is skipped else _restored | combine({'change': none}) }}"
        options: "{{ _change | dict2items | selectattr('key', 'in', ['state', 'change_log']) | items2dict | combine({'foresee': 'none'}) }}"
      when: _goes_well | bool or _restored.restored | default(false)

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          roll_out_config: >-
            {{ {inventory_hostname: {
                 'changed': _goes_well | bool and _written.changed,
                 'restored': _restored.restored | default(false) or _written.restored | default(false),
                 'needs_restart': _written.needs_restart | default([]) | map(attribute='daemon') | list if _goes_well | bool else []}} }}

    - name: Stop at this batch
      ansible.builtin.fail:
        msg: >-
          {{ _trouble or 'Another host of this batch has failed.' }}
          {{ 'Restoring this host failed too: ' ~ _restored.msg if _restored.msg is defined else '' }}
          No later batch was changed; earlier ones keep the change.
      when: not _goes_well | bool
