"""A real Kafka broker on a free loopback port."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from camel_kit_core.bootstrap import create_context
from camel_kit_maven.tools import find_java
from tests.support.harness import resolve_class_path
from tests.support.servers import find_free_port

ARTIFACTS = ["org.apache.kafka:kafka_2.13:4.4.0", "org.slf4j:slf4j-nop:1.7.36"]
FAST_START_OPTIONS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


class KafkaBroker:
    def __init__(self, process, port):
        self._process = process
        self.address = f"127.0.0.1:{port}"

    def send_record(self, topic, value):
        self._run_command(f"send {topic} {value}")

    def get_committed_offset(self, group_id):
        return int(self._run_command(f"committed {group_id}"))

    def read_values(self, topic):
        return self._run_command(f"read {topic}").split("\t")

    def _run_command(self, command):
        self._process.stdin.write(f"{command}\n")
        self._process.stdin.flush()
        return self._process.stdout.readline().removesuffix("\n")


@contextmanager
def run_kafka_broker(directory):
    jars = resolve_class_path(directory, ARTIFACTS, create_context(directory))
    port = find_free_port()
    source = Path(__file__).with_name("KafkaBroker.java")
    command = [find_java(), *FAST_START_OPTIONS, "-cp", jars, source, str(port), str(find_free_port())]
    with subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        yield KafkaBroker(process, port)
