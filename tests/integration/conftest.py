import pytest

pytest.register_assert_rewrite("tests.integration.expected")

from tests.integration.components import jaeger, phoenix  # noqa: E402
from tests.integration.components import kafka as kafka_server  # noqa: E402
from tests.integration.components import postgres as postgres_server  # noqa: E402


@pytest.fixture(scope="session")
def backends(tmp_path_factory):
    with (
        phoenix.running(tmp_path_factory.mktemp("phoenix")) as real_phoenix,
        jaeger.running(tmp_path_factory.mktemp("jaeger")) as real_jaeger,
    ):
        yield {"phoenix": real_phoenix, "jaeger": real_jaeger}


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with kafka_server.running(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with postgres_server.running(tmp_path_factory.mktemp("postgres")) as server:
        yield server
