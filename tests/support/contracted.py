"""Stories, judged under contracts."""

from seamline.contracts import Contract
from seamline.processor.settings import Settings
from tests.support.story import reports


def under(story, edge="* -> *", **terms):
    """The one report. With no terms, there is no contract."""
    (report,) = reports(story, settings=Settings(contracts=(Contract(edge, **terms),) if terms else ()))
    return report


def told(story, edge="* -> *", **terms):
    """(kind, severity, edge) of each finding."""
    return [(each.kind, each.severity, each.edge) for each in under(story, edge, **terms).findings]


def delayed(speaker, span, seconds):
    """Put off all that happened from the start of a span on."""
    moment = span.start_time_unix_nano
    for each in speaker.story.spans:
        each.start_time_unix_nano += seconds * 10**9 * (each.start_time_unix_nano >= moment)
        each.end_time_unix_nano += seconds * 10**9 * (each.end_time_unix_nano >= moment)
    return speaker
