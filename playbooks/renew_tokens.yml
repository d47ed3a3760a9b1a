---
# Variables: docs/reference/runbooks.md
- name: Keep a token on each host fresh, signed on the central manager
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'renew_tokens') }}"
  gather_facts: false
  become: true
  environment:
    POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'renew_tokens') | to_json }}"
  vars:
    # Without pipelining, Ansible writes a module's arguments, and so the token, to a temporary file.
    ansible_pipelining: true
  tasks:
    - name: Check the variables
      poolops.htcondor.runbook:
        name: renew_tokens
        run: false

    # Before any host has answered, since a host's facts could otherwise change what is signed for it.
    - name: Settle what each host gets
      ansible.builtin.set_fact:
        _signer: "{{ _given.signer | default(groups.central_managers | default([]) | first | default('')) }}"
        _claims: "{{ _given | dict2items | selectattr('key', 'in', ['identity', 'scopes', 'lifetime', 'key']) | items2dict }}"
        _keeping: "{{ _options | dict2items | rejectattr('key', 'eq', 'prove_with') | items2dict }}"
        _prove_with: "{{ _given.prove_with | default('collector') }}"
      vars:
        _given: "{{ lookup('poolops.htcondor.runbook_inputs', 'renew_tokens') }}"
        _options: "{{ lookup('poolops.htcondor.runbook_inputs', 'renew_tokens', module='token') }}"

    - name: Check what is needed
      ansible.builtin.assert:
        that: _lacking | length == 0
        fail_msg: "{{ _lacking }}"
        quiet: true
      vars:
        _lacking: >-
          {{ 'Set poolops_token_signer to the host that has the signing key.' if not _signer
             else 'Set poolops_token_identity and poolops_token_path.' if _claims.identity is undefined or _keeping.path is undefined
             else 'Set poolops_token_lifetime, such as to 30d or never.' if _claims.lifetime is undefined else '' }}

    - name: Ask the signer for its trust domain
      poolops.htcondor.token_info:
      delegate_to: "{{ _signer }}"
      run_once: true  # noqa: run-once[task]
      register: _signing

    - name: Renew what is due
      module_defaults:
        poolops.htcondor.token: "{{ _keeping | combine({'issuer': _signing.trust_domain}) }}"
      block:
        - name: See whether a token is due
          poolops.htcondor.token:
          check_mode: true
          changed_when: ansible_check_mode and _due.changed
          register: _due

        # A host may narrow what is signed for it, by its present scopes, but it does not choose the key.
        - name: Stop rather than sign with another key than before
          ansible.builtin.fail:
            msg: "The present token was signed with the key {{ _due.key }}. Set poolops_token_key to that, or to POOL."
          when: _due.renewed and _due.key != _claims.key | default('POOL') | string | trim

        - name: Make a private folder on the signer
          ansible.builtin.tempfile:
            state: directory
            prefix: poolops-token-
          delegate_to: "{{ _signer }}"
          when: _due.renewed and not ansible_check_mode
          changed_when: false
          register: _folder

        - name: Sign a token there
          poolops.htcondor.token:
            path: "{{ _folder.path }}/token"
            scopes: "{{ _claims.scopes | default(_due.scopes or 'all') }}"
          module_defaults:
            poolops.htcondor.token: "{{ _claims }}"
          delegate_to: "{{ _signer }}"
          when: _folder.path is defined
          changed_when: false
          diff: false

        - name: Read it
          ansible.builtin.slurp:
            src: "{{ _folder.path }}/token"
          delegate_to: "{{ _signer }}"
          when: _folder.path is defined
          no_log: true
          register: _signed

        - name: Prove it on the host, and only then replace the old one
          poolops.htcondor.token:
            new_token: "{{ _signed.content | b64decode | trim if _signed.content is defined else omit }}"
            prove_with: "{{ _prove_with }}"
          when: (_due.reason is not none) and not ansible_check_mode
          no_log: true
          # The next tasks tell of a failure, which no_log would hide.
          failed_when: false
          register: _kept
      always:
        - name: Remove the signer's copy
          ansible.builtin.file:
            path: "{{ _folder.path }}"
            state: absent
          delegate_to: "{{ _signer }}"
          when: _folder.path is defined
          changed_when: false

    - name: Show the token
      poolops.htcondor.show_result:
        module: token
        result: "{{ _outcome | dict2items | rejectattr('key', 'in', ['invocation']) | items2dict }}"
        options: "{{ _keeping }}"
      when: _outcome.path is defined and _outcome.renewed is defined
      vars: &outcome
        _outcome: "{{ _due if _kept is skipped else _kept }}"

    - name: Give the figures to AWX
      ansible.builtin.set_stats:
        data:
          renew_tokens: >-
            {{ {inventory_hostname: {'renewed': _outcome.renewed | default(false), 'expires': _outcome.expires | default(none)}} }}
      vars: *outcome

    - name: Fail if the host has no fresh token that HTCondor uses
      ansible.builtin.fail:
        msg: "{{ _outcome.msg if _outcome.renewed is undefined else 'HTCondor does not use this token. ' ~ _outcome.ignored_because }}"
      when: _outcome.renewed is undefined or _outcome.ignored_because is not none
      vars: *outcome
