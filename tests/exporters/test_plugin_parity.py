from benchmarks.parity import compare
from tests.support.recordings import CASES, NAMES, logs_of, path_of

SAMPLE = [*NAMES, *sorted({*CASES[::8], *filter(logs_of, CASES)})]


def test_the_plugin_serve_and_check_agree(tmp_path):
    outcome = compare([path_of(name) for name in SAMPLE], tmp_path)
    assert outcome.differences == []
    assert outcome.counts["handoff"] > len(SAMPLE) and outcome.counts["finding"] > 10
