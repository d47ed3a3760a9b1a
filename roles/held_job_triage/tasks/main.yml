---
- name: Apply the rules
  poolops.htcondor.job_triage:
    rules: "{{ held_job_triage_rules }}"
    max_jobs: "{{ held_job_triage_max_jobs }}"
    on_max_jobs: "{{ held_job_triage_on_max_jobs }}"
  module_defaults:
    poolops.htcondor.job_triage: "{{ held_job_triage_pool | combine(held_job_triage_selection) }}"
  environment:
    POOLOPS_FRONT_END: "{{ _front_end | default('module') }}"
    # So that messages name the variables that this role's user sets
    POOLOPS_SPELLING: >-
      {{ 'max_attempts,cap_to_slots=*' if (held_job_triage_default_rules[0] | default({})) not in held_job_triage_rules else '' }}
      {{ _option_spelling | default(_of_the_role) }}
  vars:
    _of_the_role: >-
      collectors,schedds,exclude_schedds,condor_token,condor_token_file,condor_params,timeout,on_unreachable,plan,change_log,change_log_keep,reason=held_job_triage_pool.*
      ids,owners,status,hold_codes,hold_subcodes,constraint,match,exclude,stuck_for,heartbeat_attribute=held_job_triage_selection.*
      attributes,expressions,raise_requests,log_dir,reset_counters=* held_job_triage_*
  register: held_job_triage_result
  # A failure shows as the tables and one message, instead of the whole result.
  failed_when: false

- name: Show what was done
  poolops.htcondor.show_result:
    module: job_triage
    result: "{{ held_job_triage_result }}"
    options: "{{ held_job_triage_pool | dict2items | selectattr('key', 'eq', 'change_log') | items2dict }}"
    max_rows: "{{ held_job_triage_max_rows }}"
  when: held_job_triage_result.rules is defined

- name: Give the figures to AWX
  ansible.builtin.set_stats:
    # A later node of a workflow gets poolops_plan as a variable.
    data: "{{ {'held_job_triage': _figures} | combine({'poolops_plan': _result.plan} if _result.plan is defined else {}) }}"
    aggregate: false
  vars:
    _result: "{{ held_job_triage_result }}"
    _figures: >-
      {{ _result.counts | combine(
           {'rules': _result.rules,
            'unmatched': _result.unmatched | sum(attribute='count'),
            'not_contacted': _result.not_contacted | map(attribute='name') | list},
           _result | dict2items | selectattr('key', 'in', ['plan', 'newcomers', 'missing', 'change']) | items2dict) }}
  when: held_job_triage_result.rules is defined

- name: Fail if anything did
  ansible.builtin.fail:
    msg: "{{ held_job_triage_result.msg }}"
  when: held_job_triage_result.msg is defined
