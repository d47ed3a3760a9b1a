---
# Creates everything in AWX. Variables: docs/awx.md of the collection.
- name: Set AWX up for an HTCondor pool
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [credential_types.yml, templates.yml]
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    organization: Default
    search: {}
    site_map: {}
    mail: {}
    digest_state_file: ""
  tasks:
    - name: Create the credential types
      awx.awx.credential_type:
        name: "{{ item.name }}"
        kind: cloud
        inputs: "{{ item.inputs }}"
        injectors: "{{ item.injectors }}"
      loop: "{{ credential_types }}"
      loop_control: {label: "{{ item.name }}"}

    - name: Create the pool's credential
      awx.awx.credential:
        name: HTCondor pool
        organization: "{{ organization }}"
        credential_type: HTCondor pool
        inputs: {collectors: "{{ collectors }}", token: "{{ token }}"}

    - name: Create the search server's credential
      awx.awx.credential:
        name: Search server
        organization: "{{ organization }}"
        credential_type: Search server
        inputs: "{{ search }}"
      when: search | length > 0

    - name: Create the mail server's credential
      awx.awx.credential:
        name: Mail server
        organization: "{{ organization }}"
        credential_type: Mail server
        inputs: "{{ mail }}"
      when: mail | length > 0

    - name: Register the execution environment
      awx.awx.execution_environment:
        name: poolops
        image: "{{ image }}"

    - name: Create the project
      awx.awx.project:
        name: poolops
        organization: "{{ organization }}"
        scm_type: git
        scm_url: "{{ project_url }}"
        default_environment: poolops
        wait: true

    - name: Create the inventory
      awx.awx.inventory:
        name: HTCondor pool
        organization: "{{ organization }}"

    - name: Fill it from the collectors
      awx.awx.inventory_source:
        name: collectors
        inventory: HTCondor pool
        organization: "{{ organization }}"
        source: scm
        source_project: poolops
        source_path: inventory/pool.yml
        credential: HTCondor pool
        execution_environment: poolops
        overwrite: true

    - name: Create a job template for each runbook
      awx.awx.job_template:
        name: "{{ item.name }}"
        description: "{{ item.summary }}"
        organization: "{{ organization }}"
        project: poolops
        inventory: HTCondor pool
        playbook: "{{ item.name }}.yml"
        credentials: "{{ item.credentials + ([machine_credential | default('')] | select | list if item.on_hosts else []) }}"
        become_enabled: "{{ item.on_hosts }}"
        ask_job_type_on_launch: true
        diff_mode: true
        survey_enabled: true
        survey_spec: "{{ lookup('ansible.builtin.file', 'surveys/' ~ item.name ~ '.yml') | from_yaml }}"
      loop: "{{ templates }}"
      loop_control: {label: "{{ item.name }}"}
      when:
        - "'Search server' not in item.credentials or search | length > 0"
        - "'Mail server' not in item.credentials or mail | length > 0"

    - name: Schedule the inventory, the triage and the export
      awx.awx.schedule:
        name: "{{ item.template }} every {{ item.minutes }} minutes"
        unified_job_template: "{{ item.template }}"
        rrule: DTSTART:20260101T000000Z RRULE:FREQ=MINUTELY;INTERVAL={{ item.minutes }}
        # A schedule answers the survey, whose field for the map takes text.
        extra_data: "{{ {'poolops_site_map': _site_map_text} if item.template == 'export_status' and site_map else omit }}"
      vars:
        _site_map_text: "{{ site_map if site_map is string else site_map | to_nice_yaml }}"
      loop:
        - {template: collectors, minutes: 60}
        - {template: triage_held_jobs, minutes: 15}
        - {template: export_status, minutes: 10}
      when: item.template != 'export_status' or search | length > 0

    # Without a file that outlasts the job's container, each run tells every matter again.
    - name: Schedule the letters to the owners
      awx.awx.schedule:
        name: tell_owners in the morning
        unified_job_template: tell_owners
        rrule: DTSTART:20260105T070000Z RRULE:FREQ={{ 'DAILY' if digest_state_file else 'WEEKLY' }};INTERVAL=1
        extra_data: "{{ {'poolops_state_file': digest_state_file} if digest_state_file else omit }}"
      when: mail | length > 0

    # The check run hands its plan to the real run as the artifact poolops_plan.
    - name: Create workflows of a check run, an approval and the real run
      awx.awx.workflow_job_template:
        name: "{{ item }} with approval"
        organization: "{{ organization }}"
        survey_enabled: true
        survey_spec: "{{ lookup('ansible.builtin.file', 'surveys/' ~ item ~ '.yml') | from_yaml }}"
        workflow_nodes:
          - identifier: check
            job_type: check
            unified_job_template: {name: "{{ item }}", type: job_template, organization: {name: "{{ organization }}"}}
            related: {success_nodes: [{identifier: approve}]}
          - identifier: approve
            unified_job_template: {name: Do what the check run showed, type: workflow_approval, description: "", timeout: 86400}
            related: {success_nodes: [{identifier: run}]}
          - identifier: run
            unified_job_template: {name: "{{ item }}", type: job_template, organization: {name: "{{ organization }}"}}
      loop: "{{ templates | selectattr('approval') | map(attribute='name') | list }}"
