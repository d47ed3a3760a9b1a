"""The backends, and their clients and rest_tools, which are imported on first use."""

from __future__ import annotations

from typing import Any

from ..._base.errors import missing_library

BACKENDS = ("elasticsearch", "opensearch")
WAYS_IN = [("bearer_token",), ("api_key",), ("username", "password"), ("token_url", "client_id", "client_secret")]
CREDENTIALS = tuple(name for way in WAYS_IN for name in way)


ELASTICSEARCH = "elasticsearch>=8.18,<9"


def elasticsearch() -> Any:
    try:
        import elasticsearch
    except ImportError:
        raise missing_library("elasticsearch", ELASTICSEARCH) from None
    return elasticsearch


def dsl() -> Any:
    """It builds the mappings and queries for both backends."""
    try:
        import elasticsearch.dsl
    except ImportError:
        raise missing_library("elasticsearch.dsl", ELASTICSEARCH) from None
    return elasticsearch.dsl


def opensearch() -> Any:
    try:
        import opensearchpy
    except ImportError:
        raise missing_library("opensearchpy", "opensearch-py") from None
    return opensearchpy


def client_credentials() -> Any:
    try:
        from rest_tools.client import ClientCredentialsAuth
    except ImportError:
        raise missing_library("rest_tools.client", "wipac-rest-tools") from None
    return ClientCredentialsAuth
