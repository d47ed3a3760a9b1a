---
# The injectors are templates for AWX, so Ansible must leave them alone.
credential_types:
  - name: HTCondor pool
    inputs:
      fields:
        - {id: collectors, type: string, label: Collectors}
        - {id: token, type: string, label: IDTOKEN, secret: true}
      required: [collectors, token]
    injectors:
      env:
        POOLOPS_COLLECTORS: !unsafe "{{ collectors }}"
        POOLOPS_CONDOR_TOKEN: !unsafe "{{ token }}"
  - name: Mail server
    inputs:
      fields:
        - {id: host, type: string, label: Host}
        - {id: port, type: string, label: Port}
        - {id: security, type: string, label: "starttls, tls or none"}
        - {id: username, type: string, label: User}
        - {id: password, type: string, label: Password, secret: true}
        - {id: sender, type: string, label: Sender of the letters}
        - {id: domain, type: string, label: Domain of the owners' addresses}
      required: [host, sender]
    injectors:
      env:
        POOLOPS_SMTP_HOST: !unsafe "{{ host }}"
        POOLOPS_SMTP_PORT: !unsafe "{{ port }}"
        POOLOPS_SMTP_SECURITY: !unsafe "{{ security }}"
        POOLOPS_SMTP_USER: !unsafe "{{ username }}"
        POOLOPS_SMTP_PASSWORD: !unsafe "{{ password }}"
        POOLOPS_MAIL_SENDER: !unsafe "{{ sender }}"
        POOLOPS_MAIL_DOMAIN: !unsafe "{{ domain }}"
  - name: Search server
    inputs:
      fields:
        - {id: url, type: string, label: URL}
        - {id: backend, type: string, label: elasticsearch or opensearch}
        - {id: bearer_token, type: string, label: Bearer token, secret: true}
        - {id: api_key, type: string, label: API key, secret: true}
        - {id: username, type: string, label: User}
        - {id: password, type: string, label: Password, secret: true}
        - {id: token_url, type: string, label: OAuth2 issuer}
        - {id: client_id, type: string, label: OAuth2 client}
        - {id: client_secret, type: string, label: OAuth2 secret, secret: true}
      required: [url]
    injectors:
      env:
        POOLOPS_SEARCH_URL: !unsafe "{{ url }}"
        POOLOPS_SEARCH_BACKEND: !unsafe "{{ backend }}"
        POOLOPS_SEARCH_BEARER_TOKEN: !unsafe "{{ bearer_token }}"
        POOLOPS_SEARCH_API_KEY: !unsafe "{{ api_key }}"
        POOLOPS_SEARCH_USERNAME: !unsafe "{{ username }}"
        POOLOPS_SEARCH_PASSWORD: !unsafe "{{ password }}"
        POOLOPS_SEARCH_TOKEN_URL: !unsafe "{{ token_url }}"
        POOLOPS_SEARCH_CLIENT_ID: !unsafe "{{ client_id }}"
        POOLOPS_SEARCH_CLIENT_SECRET: !unsafe "{{ client_secret }}"
