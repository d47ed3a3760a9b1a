import pytest

from ....recordings.hosts import RecordedHost


@pytest.fixture
def host(request, tmp_path, monkeypatch):
    test = f"{request.path.name}::{request.node.name}"
    if recorder := request.config.pluginmanager.get_plugin("host-recorder"):
        real = recorder.host(test, monkeypatch)
        yield real
        real.tidy()
    else:
        yield RecordedHost(test, tmp_path, monkeypatch)
