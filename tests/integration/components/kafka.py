"""Kafka, from its Maven artifact: one small node that is both broker and controller."""

import platform
import shutil
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import uuid4

from confluent_kafka.admin import AdminClient, NewTopic

from tests.integration.components import cache
from tests.integration.components.process import PATIENCE_SECONDS, free_ports, serving

_POM = cache.PINS / "kafka/pom.xml"
# It lives for a minute, on a machine that is short of CPU.
_JAVA = ["java", "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
_SETTINGS = """
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://127.0.0.1:{port}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{controller}
log.dirs={folder}/logs
num.partitions=3
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=500
log.cleaner.enable=false
log.index.size.max.bytes=65536
controlled.shutdown.enable=false
"""


def install():
    def build(folder):
        if not (shutil.which("mvn") and shutil.which("java")):
            raise RuntimeError("Kafka comes from Maven: put `mvn`, and `java` 17 or later, on PATH")
        copy = ["mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies"]
        shutil.copy(_POM, folder)
        subprocess.run([*copy, f"-DoutputDirectory={folder / 'libs'}"], cwd=folder, check=True)

    return cache.cached("kafka", [_POM], build, built_with=platform.machine()) / "libs"


@dataclass
class Kafka:
    port: int
    process: subprocess.Popen

    @property
    def brokers(self):
        """As `journal.kafka.brokers` takes them."""
        return [f"127.0.0.1:{self.port}"]

    def admin(self):
        return AdminClient({"bootstrap.servers": self.brokers[0], "log_level": 0})

    def new_journal(self, partitions=3, **topic_settings):
        """A `journal.kafka` section with a group and topics of its own, and quick rebalances."""
        name, admin = uuid4().hex[:8], self.admin()
        topics = {each: f"{name}_{each}" for each in ("traces", "logs", "metrics", "added")}
        wanted = [NewTopic(each, partitions, config=topic_settings) for each in topics.values()]
        for made in admin.create_topics(wanted).values():
            made.result(PATIENCE_SECONDS)
        quick = {"session.timeout.ms": "3000", "heartbeat.interval.ms": "200"}
        return {"brokers": self.brokers, "group": name, "topics": topics, "properties": quick}

    @contextmanager
    def frozen(self):
        """It answers nothing meanwhile, as if the network were cut."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


@contextmanager
def running(folder):
    port, controller = free_ports(2)
    folder.mkdir(parents=True, exist_ok=True)
    settings = folder / "server.properties"
    settings.write_text(_SETTINGS.format(port=port, controller=controller, folder=folder))
    tool = [*_JAVA, "-cp", install() / "*", "kafka.tools.StorageTool"]
    subprocess.run([*tool, "format", "-t", "seamline", "-c", settings], check=True, capture_output=True)
    command = [*_JAVA, "-cp", install() / "*", "kafka.Kafka", settings]
    with serving(command, ports=[port], log=folder / "kafka.log") as process:
        kafka = Kafka(port, process)
        kafka.admin().list_topics(timeout=PATIENCE_SECONDS)
        try:
            yield kafka
        finally:
            process.kill()  # Its data is of no more use, and a clean stop takes seconds.
