"""Counts what analysis gave up, and says so without flooding the application's log."""

import logging
import time
from collections import Counter
from math import inf

_log = logging.getLogger("seamline.plugin")

_REPEAT_SECONDS = 300.0
_SENTENCES = {
    "queue_full": "analysis is behind, so %d spans or log records were left out of it, with their traces",
    "unreadable": "%d spans or log records could not be read, so their traces were not analysed",
    "history_full": "%d analysed traces were forgotten, to stay within history_mib",
    "open_history_full": "%d traces were dropped before their analysis, to stay within history_mib",
    "settled_early": "%d traces were analysed early, to stay within analysis.max_open_traces",
    "spans_skipped": "%d traces were under way while analysis was far behind, and were not analysed",
    "unproven": "%d runs were not judged, since what they lack may be among what was left out",
    "deadline_unchecked": "%d deadlines went unchecked",
    "too_large": "%d traces were too large to be checked",
    "export_failed": "the exporter did not take %d added spans",
    "out_of_time": "the process ended before analysis did, with %d traces or spans left",
}


class Losses:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._told: dict[str, tuple[int, float]] = {}

    def tell(self, *, finally_: bool = False) -> None:
        now = time.monotonic()
        for reason, count in dict(self.counts).items():
            told, when = self._told.get(reason, (0, -inf))
            if count > told and (finally_ or now - when >= _REPEAT_SECONDS):
                self._told[reason] = count, now
                # Any process that lives long enough forgets its oldest runs.
                level = logging.INFO if reason == "history_full" else logging.WARNING
                sentence = _SENTENCES.get(reason, "%d traces were not analysed in full")
                _log.log(level, f"Seamline: {sentence}. Your own spans are not affected.", count - told)
