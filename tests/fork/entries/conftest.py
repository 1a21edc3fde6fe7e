import pytest

from seamline.sdk import settings


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    monkeypatch.setattr(settings, "active", settings.Settings())
