"""Real databases and JMS brokers, each on a free loopback port."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_core.bootstrap import create_context
from camel_kit_maven.tools import find_java
from tests.support import write_files
from tests.support.harness import resolve_class_path

NEEDS_POSTGRESQL = pytest.mark.skipif(
    not Path("/usr/lib/postgresql").is_dir(), reason="needs PostgreSQL (the Debian package postgresql)"
)

ARTEMIS = """
public class Artemis {
    public static void main(String[] arguments) throws Exception {
        var settings = new org.apache.activemq.artemis.core.config.impl.ConfigurationImpl().setPersistenceEnabled(false)
                .setSecurityEnabled(false).setJMXManagementEnabled(false).addAcceptorConfiguration("tcp", arguments[0]);
        new org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ().setConfiguration(settings).start();
        System.out.println("ready");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }
}
"""
ACTIVEMQ_CLASSIC = """
public class Classic {
    public static void main(String[] arguments) throws Exception {
        var broker = new org.apache.activemq.broker.BrokerService();
        broker.setPersistent(false);
        broker.setUseJmx(false);
        broker.addConnector(arguments[0]);
        broker.start();
        System.out.println("ready");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }
}
"""


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def start_postgresql():
    """Yield its JDBC URL, and a function that runs SQL as the user `admin`."""
    bin_directory = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not bin_directory:
        pytest.skip("needs PostgreSQL (the Debian package postgresql)")
    port, user = find_free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_program(program, *arguments):
            command = [bin_directory / program, *map(str, arguments)]
            return subprocess.run(command, user=user, cwd=directory, check=True, capture_output=True, text=True).stdout

        def run_sql(statement):
            return run_program(
                "psql", "-h", "127.0.0.1", "-p", port, "-U", "admin", "-Atc", statement, "postgres"
            ).split()

        run_program("initdb", "--no-sync", "-A", "trust", "-U", "admin", "data")
        run_program(
            "pg_ctl", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {directory} -F", "-w", "start"
        )
        try:
            yield f"jdbc:postgresql://127.0.0.1:{port}/postgres", run_sql
        finally:
            run_program("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@contextmanager
def start_mariadb():
    """Yield its `host:port`, and a function that runs SQL as the user `root`."""
    server_program = shutil.which("mariadbd", path="/usr/sbin")
    if not server_program:
        pytest.skip("needs MariaDB (the Debian package mariadb-server)")
    port, user = find_free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)
        options = ["--no-defaults", f"--datadir={directory}/data", "--innodb-log-file-size=4M", "--skip-name-resolve"]
        install = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(install, user=user, cwd=directory, check=True, capture_output=True)
        client = ["mariadb", "--no-defaults", "-h127.0.0.1", f"-P{port}", "-uroot", "-Nse"]

        def run_sql(statement):
            return subprocess.run([*client, statement], check=True, capture_output=True, text=True).stdout.split()

        listener = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={directory}/socket"]
        command = [server_program, *options, *listener]
        with subprocess.Popen(command, user=user, cwd=directory, stderr=subprocess.DEVNULL) as server:
            try:
                while subprocess.run([*client, "select 1"], check=False, capture_output=True).returncode:
                    assert server.poll() is None
                    time.sleep(0.1)
                yield f"127.0.0.1:{port}", run_sql
            finally:
                server.kill()


def start_artemis(directory):
    """Return a context manager that yields the broker's URL."""
    return start_broker(directory, ARTEMIS, [get_pinned_coordinates("artemis-server")])


def start_activemq_classic(directory):
    return start_broker(
        directory, ACTIVEMQ_CLASSIC, [get_pinned_coordinates("activemq-client").replace("-client", "-broker")]
    )


@contextmanager
def start_broker(directory, source, coordinates):
    """Run the Java program `source` on the libraries `coordinates`, and yield the URL that it listens on."""
    url = f"tcp://127.0.0.1:{find_free_port()}"
    write_files(directory, {"Broker.java": source})
    jars = resolve_class_path(directory, coordinates, create_context(directory))
    command = [find_java(), "-XX:TieredStopAtLevel=1", "-cp", jars, "Broker.java", url]
    with subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as broker:
        assert broker.stdout.readline() == "ready\n"
        yield url
