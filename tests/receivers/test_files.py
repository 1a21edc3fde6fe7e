import gzip
import io
import json

import pytest

from seamline.receivers.files import MissingPathError, read_paths


def request(name):
    span = {"traceId": "ab" * 16, "spanId": "cd" * 8, "name": name}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def lines(*names):
    return "".join(json.dumps(request(name), ensure_ascii=False) + "\n" for name in names)


def read(*paths):
    """The name of each request's span, and the complaints."""
    complaints = []
    requests = list(read_paths(map(str, paths), complaints.append))
    return [r.resource_spans[0].scope_spans[0].spans[0].name for r in requests], complaints


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name="t.jsonl"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


CLEAN = lines("é", "返")
SAVED = {
    "clean": CLEAN,
    "no last newline": CLEAN.rstrip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n\n"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "joined gzips": gzip.compress(lines("é").encode()) + gzip.compress(lines("返").encode()) + bytes(9),
    "an array": json.dumps([request("é"), request("返")], indent=2),
    "with metrics": '{"resourceMetrics": [{}]}\n{}\n' + CLEAN,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(save, way):
    assert read(save(SAVED[way])) == (["é", "返"], [])


def test_logs_are_read_too(save):
    path = save('{"resourceLogs": [{"scopeLogs": [{"logRecords": [{"severityText": "INFO"}]}]}]}')
    [logs] = read_paths([path], pytest.fail)
    assert logs.resource_logs[0].scope_logs[0].log_records[0].severity_text == "INFO"


def test_a_broken_line_is_named_and_the_rest_is_read(save):
    bad_id = lines("x").replace("cd" * 8, "zz")
    names, complaints = read(save(lines("a") + lines("x")[:40] + "\n" + bad_id + '{"x": 1}\n' + lines("b")))
    assert names == ["a", "b"]
    assert [complaint.split(" ")[0] for complaint in complaints] == ["t.jsonl:2:", "t.jsonl:3:", "t.jsonl:4:"]
    assert "spanId" in complaints[1]


def test_a_broken_span_costs_only_itself(save):
    whole = request("a")
    spans = whole["resourceSpans"][0]["scopeSpans"][0]["spans"]
    spans += [spans[0] | {"kind": "n/a"}, None, spans[0] | {"name": "b"}]
    names, [complaint] = read(save(json.dumps(whole, indent=2)))
    assert names == ["a", "b"]
    assert "spans[1].kind: expected" in complaint
    assert complaint.endswith("; 2 of 4 left out")


def test_a_file_of_another_kind_gets_few_complaints(save):
    names, complaints = read(save("name,age\n" * 500))
    assert (names, len(complaints), complaints[-1]) == ([], 3, "t.jsonl: 498 more like that")


def test_a_gzip_that_is_still_being_written_is_read_as_far_as_it_goes(save):
    names, [complaint] = read(save(gzip.compress(lines("a", "b").encode())[:-8]))
    assert names == ["a", "b"]
    assert "cut short" in complaint


def test_a_folder_is_read_in_order_less_hidden_and_foreign_files(save):
    for name in ("f/b.JSON", "f/a.jsonl.gz", "f/deep/c.ndjson", "f/.git/x.json", "f/._a.json", "f/notes.txt"):
        save(lines(name), name)
    assert read("f") == (["f/a.jsonl.gz", "f/b.JSON", "f/deep/c.ndjson"], [])


def test_an_empty_file_or_folder_is_named(save):
    save("", "f/notes.txt")
    names, complaints = read(save("\n"), "f")
    assert (names, [complaint.split(":")[0] for complaint in complaints]) == ([], ["t.jsonl", "f"])


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(lines("a").encode()))))
    assert read("-", "-") == (["a"], [])


def test_every_missing_path_is_named_before_anything_is_read(save):
    with pytest.raises(MissingPathError, match=r"^gone: no such file or folder\nlost: no such"):
        read_paths([save(CLEAN), "gone", "lost"], pytest.fail)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"\0\0\0\x09\x28\xb5\x2f\xfd", "zstd is not read"),
        (b"PK\x03\x04", "unpack it"),
        (gzip.compress(bytes(257) + b"ustar\0", mtime=0), "unpack it"),
        (b"SQLite format 3\0", "seamline doctor --data"),
        (b"context.span_id,name,span_kind\n", "to_json("),
    ],
)
def test_a_format_that_is_not_read_is_named_with_a_way_out(save, content, advice):
    names, [complaint] = read(save(content))
    assert (names, advice in complaint) == ([], True)
