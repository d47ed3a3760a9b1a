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
    POOLOPS_OPTION_NAMES: "{{ _names | combine({} if _has_these_variables | bool else _keys_of_rules) | to_json }}"
  vars:
    _names: "{{ lookup('poolops.htcondor.option_names', 'triage_held_jobs' if _front_end is defined else 'held_job_triage') }}"
    # Without the default rules, these two are set in each rule.
    _keys_of_rules: {max_attempts: max_attempts, cap_to_slots: cap_to_slots}
    _has_these_variables: "{{ (held_job_triage_default_rules[0] | default({})) in held_job_triage_rules }}"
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
