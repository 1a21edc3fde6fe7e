"""The record's behavioural tests, on PostgreSQL. `conftest.py` says how."""

import pytest

from tests.cli import (  # noqa: F401
    test_blame,
    test_contracts,
    test_diff,
    test_doctor,
    test_erase,
    test_explain,
    test_fork,
    test_lookup,
    test_report,
    test_runs,
)
from tests.cli import test_receipts as test_receipts_command  # noqa: F401
from tests.fork import test_locating  # noqa: F401
from tests.processor import test_usual  # noqa: F401
from tests.processor.detectors import test_rate_limit  # noqa: F401
from tests.service import test_analysis, test_deadlines, test_privacy  # noqa: F401
from tests.store import test_receipts, test_record, test_record_upkeep  # noqa: F401

pytestmark = pytest.mark.usefixtures("on_postgres")

# The cases of these differ in flags and in wording, and not in what they ask of the record.
ONE_CASE_EACH = (
    *(f"cli.test_{name}::" for name in ("blame", "diff", "doctor", "explain", "fork", "lookup", "report")),
    "cli.test_receipts::test_a_name_stays_text",
    "cli.test_receipts::test_a_payload",
)

LEFT_OUT = (
    # These are about SQLite's files. `test_server.py` and `test_writers.py` have what takes their place.
    "service.test_analysis::test_a_record_of_another_version",
    "service.test_analysis::test_the_record_gives_up_old_runs_before_it_takes_the_last_of_the_disk",
    "cli.test_lookup::test_a_data_folder_is_not_taken_for_telemetry",
    "store.test_receipts::test_past_their_size",
    "cli.test_receipts::test_bad_input",
    "store.test_record::test_another_format_version",
    "store.test_record_upkeep::test_a_damaged_record",
    "store.test_record_upkeep::test_a_reader_does_not_keep_upkeep_busy",
    "store.test_record_upkeep::test_under_steady_traffic",
    "cli.test_runs::test_follow_catches_up_filters_and_outlives_a_new_record",
    "cli.test_runs::test_follow_ends_when",
    "cli.test_runs::test_the_feed_misses_nothing_when_rows_are_reused",
    "cli.test_runs::test_unusable_input",
    # Each takes seconds, to look at files or to start sidecars, and shows nothing more here.
    "service.test_analysis::test_a_restart_after_every_span",
    "service.test_deadlines::test_a_real_sidecar",
    "cli.test_receipts::test_they_are_listed_while_it_runs",
    "store.test_record_upkeep::test_no_scrap",
    "service.test_privacy::test_an_evaluators_words",
    "service.test_privacy::test_what_the_files_of_a_real_sidecar_hold",
)
