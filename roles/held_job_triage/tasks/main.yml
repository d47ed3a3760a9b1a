---
- name: Apply the rules
  poolops.htcondor.job_triage:
    rules: "{{ held_job_triage_rules }}"
    max_jobs: "{{ held_job_triage_max_jobs }}"
    on_max_jobs: "{{ held_job_triage_on_max_jobs }}"
  module_defaults:
    poolops.htcondor.job_triage: "{{ held_job_triage_pool | combine(held_job_triage_selection) }}"
  environment:
    # So that messages name the variables that this role's user sets
    POOLOPS_SPELLING: >-
      {{ 'max_attempts,cap_to_slots=*' if (held_job_triage_default_rules[0] | default({})) not in held_job_triage_rules else '' }}
      {{ _option_spelling | default(_of_the_role) }}
  vars:
    _of_the_role: >-
      collectors,schedds,exclude_schedds,condor_token,condor_params,timeout,on_unreachable=held_job_triage_pool.*
      ids,owners,status,hold_codes,hold_subcodes,constraint,match,exclude,stuck_for,heartbeat_attribute=held_job_triage_selection.*
      attributes,expressions,raise_requests,log_dir,reset_counters=* held_job_triage_*
  register: held_job_triage_result
  # A failure shows as the tables and one message, instead of the whole result.
  failed_when: false

- name: Show what was done
  ansible.builtin.debug:
    msg: "{{ lookup('ansible.builtin.template', 'report.txt.j2').splitlines() }}"
  when: held_job_triage_result.rules is defined

- name: Give the figures to AWX
  ansible.builtin.set_stats:
    data:
      held_job_triage: >-
        {{ held_job_triage_result.counts | combine({
             'rules': held_job_triage_result.rules,
             'unmatched': held_job_triage_result.unmatched | sum(attribute='count'),
             'not_contacted': held_job_triage_result.not_contacted | map(attribute='name') | list}) }}
    aggregate: false
  when: held_job_triage_result.rules is defined

- name: Fail if anything did
  ansible.builtin.fail:
    msg: "{{ held_job_triage_result.msg }}"
  when: held_job_triage_result.msg is defined
