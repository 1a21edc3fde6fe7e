import pytest
from opentelemetry import trace

from seamline.sdk import settings


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    monkeypatch.setattr(settings, "active", settings.Settings())
    # An earlier test's fork may have left a global provider, which would take the SDK's spans.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", None)
