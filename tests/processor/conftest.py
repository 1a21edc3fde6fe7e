import pytest

from tests.support import story


@pytest.fixture(autouse=True)
def own_clock(monkeypatch):
    """A case that names a time of day must not depend on how many stories were told before it."""
    monkeypatch.setattr(story, "clock", story.new_clock())
