import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamline.service.config_file import ConfigError, load_config
from seamline.store.place import Server
from seamline.store.postgres.values import as_text, escaped, restored

TEXTS = st.text("\0\x01\x02\x03aé", max_size=6)


@pytest.mark.parametrize(
    ("url", "shown", "typed"),
    [
        ("postgresql://ida:tulip@db:5432/shop", "postgresql://db:5432/shop", "postgresql://ida@db:5432/shop"),
        ("postgres://ida:tulip?:#@[::1]:1,b:2/x", "postgres://[::1]:1,b:2/x", "postgres://ida@[::1]:1,b:2/x"),
        ("postgresql:///x?password=tulip&host=/run", "postgresql:///x", "postgresql:///x?host=/run"),
        ("postgresql://db/x?sslp%61ssword=tulip", "postgresql://db/x", "postgresql://db/x"),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown, typed):
    server = pickle.loads(pickle.dumps(Server(url)))
    assert (str(server), server.without_password, "tulip" in repr(server)) == (shown, typed, False)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://ida:tulip@db/shop", "expected a URL like postgresql://"),
        ("host=db password=tulip", "expected a URL like postgresql://"),
        ("postgresql://ida:a@tulip@db/shop", "write @ as %40"),
        ("postgresql://ida:12/tulip@db/shop", "/ as %2F"),
        ("postgresql://ida:a@tulip?b@db/shop", "write @ as %40"),
        ("postgresql://ida:12/tulip?b=c@db/shop", "/ as %2F"),
        ("postgresql://db?password=a@tulip", "write @ as %40"),
        ("postgresql://db/shop?password=a&tulip", "write & as %26"),
        ("postgresql://ida:tulip/shop", "expected host:port"),
        ("", "expected a URL"),
    ],
)
def test_a_mistaken_url_in_the_config_is_explained_and_not_quoted(tmp_path, url, cause):
    (tmp_path / "c.yaml").write_text(f"record:\n  url: {url}")
    with pytest.raises(ConfigError, match=f"c.yaml:2: record.url: .*(?:{cause}|needs a value)") as failed:
        load_config(tmp_path / "c.yaml")
    assert "tulip" not in str(failed.value)


def test_without_psycopg_a_folder_works_and_a_url_says_what_to_install(tmp_path):
    script = """if True:
        import pathlib, sys
        sys.modules["psycopg"] = None
        from seamline.cli.main import main
        from seamline.store.record import Record
        Record(pathlib.Path()).close()
        main(["runs", "--record", "postgresql:///shop"])"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "pip install '.[postgres]'" in done.stderr) == (2, True)


@given(TEXTS, TEXTS)
def test_escaped_text_comes_back_and_keeps_its_order_and_its_prefixes(one, other):
    assert (restored(escaped(one)), restored(as_text(one.encode()))) == (one, one.encode())
    assert "\0" not in escaped(one) + as_text(one.encode())
    assert (escaped(one) < escaped(other)) == (one < other)
    assert escaped(one).startswith(escaped(other)) == one.startswith(other)
