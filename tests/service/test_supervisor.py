import sys

from seamline.processor.settings import Settings
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.supervisor import Supervisor
from tests.support.waiting import PATIENCE_SECONDS, eventually

# It counts its starts in a file, and then does what a test says.
CHILD = """
import pickle, sys, time
data, _, settings, *_ = pickle.load(sys.stdin.buffer)
with open(data / "starts", "a") as file:
    file.write(".")
start = len((data / "starts").read_text())
"""


def supervise(folder, script, counters=None, **settings):
    config = Config(data=folder, analysis=Settings(quiet_seconds=3, **settings))
    return Supervisor(config, counters or Counters(), [sys.executable, "-c", CHILD + script])


def starts(folder):
    return len((folder / "starts").read_text()) if (folder / "starts").exists() else 0


def test_a_child_that_dies_is_restarted_with_growing_backoff(tmp_path, caplog):
    supervisor = supervise(
        tmp_path, "assert start > 2 and settings.quiet_seconds == 3; sys.stdin.buffer.read(1)"
    )
    eventually(lambda: starts(tmp_path) == 3)
    assert supervisor.finish(PATIENCE_SECONDS)
    assert [record.args for record in caplog.records] == [("exit status 1", 0.5), ("exit status 1", 1)]


def test_a_child_that_dies_while_finishing_gets_one_more_start(tmp_path):
    supervisor = supervise(tmp_path, "sys.stdin.buffer.read(1); sys.exit(1)")
    eventually(lambda: starts(tmp_path))
    assert not supervisor.finish(PATIENCE_SECONDS)
    assert starts(tmp_path) == 2


def test_a_child_that_hangs_does_not_hold_up_the_shutdown(tmp_path):
    supervisor = supervise(tmp_path, "time.sleep(3600)")
    eventually(lambda: starts(tmp_path))
    assert not supervisor.finish(0.05)
    assert starts(tmp_path) == 1


def test_a_child_whose_pulse_stops_is_restarted_and_its_counts_are_kept(tmp_path, caplog):
    script = """
print("a module says hello")
print('{"open_traces": 7, "counts": [[["errors", "report"], 2]]}', flush=True)
time.sleep(3600) if start == 1 else sys.stdin.buffer.read(1)
"""
    counters = Counters()
    supervisor = supervise(tmp_path, script, counters, hang_seconds=1)
    eventually(lambda: counters.errors.total("report") == 4)
    supervisor.finish(PATIENCE_SECONDS)
    assert "analysis has hung" in caplog.text
    assert counters.restarts.total() >= 1
    assert supervisor.open_traces == 7
