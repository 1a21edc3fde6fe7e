"""Puts stories where a command can look for them. Each function returns the flags that say where."""

from contextlib import closing

import orjson

from seamline.exporters.otlp_json import encode
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.store.record import Record


def in_file(folder, *stories, name="runs.jsonl"):
    (folder / name).write_bytes(b"".join(orjson.dumps(encode(each)) + b"\n" for each in _requests(stories)))
    return ["--in", str(folder / name)]


def in_record(folder, *stories, settings=None):
    settings = settings or Settings()
    with closing(Record(folder / "data", settings)) as record, record.transaction():
        processor = Processor(settings, record.history, sees_all=True)
        for request in _requests(stories):
            processor.add_traces(request.SerializeToString(), now=1.0)
        for report in processor.finish(batch=None):
            record.save(report)
    return ["--data", str(folder / "data")]


def _requests(stories):
    """Each is a story, any agent in one, or a request."""
    held = (getattr(each, "story", each) for each in stories)
    return [each.request() if hasattr(each, "request") else each for each in held]
