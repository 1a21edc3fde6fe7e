"""A story's hop, as a fork finds it."""

from seamline.fork.edits import edited
from seamline.fork.locating import point_at
from seamline.fork.restoring import differences
from seamline.processor.extension import NO_EXTENSIONS
from seamline.processor.settings import Settings
from seamline.service.archive import AnalysedRuns


def hop_of(*stories, hop=1):
    """The arguments of `point_at` and `differences`. Of several runs, it is in the last."""
    requests = [getattr(each, "story", each).request() for each in stories]
    runs = AnalysedRuns({"": requests}, Settings(), NO_EXTENSIONS)
    dossier = runs.dossier(next(runs.latest(0, 2**64))[0])
    return dossier, dossier.report.handoffs[hop - 1], runs.unmask


def point_of(*stories, hop=1):
    return point_at(*hop_of(*stories, hop=hop))


def restored(*stories, hop=1, only_accused=False):
    found = hop_of(*stories, hop=hop)
    return edited(
        point_at(*found), [each for each in differences(*found) if each.accused or not only_accused]
    )


def spoken(point):
    return [(each.role, each.text) for each in point.messages if each.role != "system"]
