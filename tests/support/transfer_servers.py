"""Real SFTP and SMTP servers on free loopback ports."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from camel_kit_core.bootstrap import create_context
from camel_kit_maven.tools import find_java
from tests.support.harness import resolve_class_path
from tests.support.kafka import FAST_START_OPTIONS

ARTIFACTS = ["org.apache.sshd:sshd-sftp:2.20.1", "com.icegreen:greenmail:2.1.13", "org.slf4j:slf4j-nop:1.7.36"]


class TransferServers:
    def __init__(self, process, sftp_root):
        self._process = process
        self.sftp_root = sftp_root
        self.sftp_port, self.smtp_port = process.stdout.readline().split()

    def list_subjects(self, address):
        self._process.stdin.write(f"{address}\n")
        self._process.stdin.flush()
        return self._process.stdout.readline().removesuffix("\n").split("\t")


@contextmanager
def run_transfer_servers(directory, sftp_password):
    jars = resolve_class_path(directory, ARTIFACTS, create_context(directory))
    (sftp_root := directory / "sftp").mkdir()
    source = Path(__file__).with_name("TransferServers.java")
    command = [find_java(), *FAST_START_OPTIONS, "-cp", jars, source, sftp_root, sftp_password]
    with subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield TransferServers(process, sftp_root)
