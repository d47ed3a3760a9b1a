from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements:
  - elasticsearch >= 8.18, < 9 (the Python package), with either backend
  - opensearch-py, for OpenSearch
  - wipac-rest-tools, for OAuth2
notes:
  - Each option for the search server falls back on the environment variable C(POOLOPS_SEARCH_) and its name in upper
    case, such as E(POOLOPS_SEARCH_URL). An empty variable counts as not set.
  - Give at most one kind of credentials. Over plain HTTP they cause a warning.
  - Each request gets O(timeout). One that gets no answer, 429 or 5xx is tried again six times within 16 seconds.
    Until a server has answered once, each of its nodes gets three tries.
  - A request has at most about 1 MB. If the server or a proxy refuses that size, it is split.
  - The server must be Elasticsearch 8 or 9, or OpenSearch 2 or 3.
options:
  url:
    description:
      - The search server's address, or those of several nodes. A bare host stands for C(http://HOST:9200).
      - One with a password in it is refused, and not shown.
    type: list
    elements: str
  backend:
    description: What the server is.
    type: str
    choices: [elasticsearch, opensearch]
    default: elasticsearch
  bearer_token:
    description: A token to send as it is.
    type: str
  api_key:
    description: An API key, encoded or as C(id:key).
    type: str
  username:
    description: A user for basic authentication, with O(password).
    type: str
  password:
    description: That user's password.
    type: str
  token_url:
    description:
      - The address of an OAuth2 issuer, under which its C(.well-known/openid-configuration) lies. With O(client_id) and
        O(client_secret), a token is fetched from it, and again when it expires. The scope is C(offline_access), or none
        if the issuer refuses that.
    type: str
  client_id:
    description: The OAuth2 client.
    type: str
  client_secret:
    description: That client's secret.
    type: str
  ca_cert:
    description: A PEM file with the authorities to trust, for the server and for O(token_url).
    type: path
  validate_certs:
    description: Whether to verify certificates.
    type: bool
    default: true
"""
