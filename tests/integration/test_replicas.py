"""Three replicas behind the real Collector, Kafka and PostgreSQL. `test_replica_races.py` has the races."""

from benchmarks.parity import cases_in
from benchmarks.replicas import compare
from tests.integration.components.cache import CHECKOUT


def test_they_find_what_one_sidecar_does_though_one_is_killed_and_another_joins(tmp_path, kafka, postgres):
    outcome = compare(cases_in(CHECKOUT / "tests/recordings"), tmp_path, kafka, postgres)
    assert outcome.differences == []
    assert min(outcome.counts[each] for each in ("finding", "handoff", "scattered trace")) > 0
