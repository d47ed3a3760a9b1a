"""The names of the backends and of the options that hold credentials."""

from __future__ import annotations

BACKENDS = ("elasticsearch", "opensearch")
WAYS_IN = [("bearer_token",), ("api_key",), ("username", "password"), ("token_url", "client_id", "client_secret")]
CREDENTIALS = tuple(name for way in WAYS_IN for name in way)
