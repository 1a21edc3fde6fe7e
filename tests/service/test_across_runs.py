from tests.processor.detectors.test_rate_limit import BUSY, alone
from tests.processor.test_usual import BARE, LACKS, run, runs
from tests.support.client import send
from tests.support.sidecar import SidecarProcess
from tests.support.sink import HttpSink


def test_what_runs_share_outlives_a_restart(tmp_path):
    before, after = [*runs(20), alone(BUSY).request()], [alone(BUSY).request(), run(BARE)]
    with HttpSink() as sink:
        for requests, warnings in ((before, 0), (after, 2)):
            with SidecarProcess(tmp_path, "--export", sink.url) as sidecar:
                for request in requests:
                    send(sidecar, request)
                sidecar.stop()
            assert [span.name for span in sink.spans()].count("finding rate_limit") == warnings
    assert sum(LACKS.encode() in span.SerializeToString() for span in sink.spans()) == 1
