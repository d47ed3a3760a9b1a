---
_job_watcher_service: poolops-watch-{{ job_watcher_name }}
_job_watcher_unit: /etc/systemd/system/{{ _job_watcher_service }}.service
_job_watcher_home: /opt/{{ _job_watcher_service }}
_job_watcher_state_dir: /var/lib/{{ _job_watcher_service }}
_job_watcher_path: "{{ job_watcher_journal or _job_watcher_knob.stdout | default('/var/lib/condor/spool/job_queue.log', true) }}"
_job_watcher_owner: "{{ _job_watcher_file.stat.uid }}"
_job_watcher_group: "{{ _job_watcher_file.stat.gid }}"
_job_watcher_searches: "{{ job_watcher_options.search_url | default('') | length > 0 }}"
_job_watcher_interpreter: "{{ _job_watcher_home ~ '/venv/bin/python' if _job_watcher_searches | bool else job_watcher_python }}"
_job_watcher_libraries: >-
  {{ {'elasticsearch.dsl': 'elasticsearch>=8.18,<9'}
     | combine({'opensearchpy': 'opensearch-py'} if job_watcher_options.search_backend | default('') == 'opensearch' else {})
     | combine({'rest_tools.client': 'wipac-rest-tools'} if 'search_token_url' in job_watcher_secrets else {}) }}
_job_watcher_config: >-
  {{ {'format': 'json', 'file_mode': '0640'}
     | combine(job_watcher_options, job_watcher_secrets, {'journal': _job_watcher_path, 'state_dir': _job_watcher_state_dir}) }}
