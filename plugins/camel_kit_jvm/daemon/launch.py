"""Builds the daemon's classes and its command line."""

import os
from typing import NamedTuple
lazy from collections.abc import Mapping, Sequence
lazy from pathlib import Path

from camel_kit_core.api import RUN_ID_VARIABLE
from camel_kit_jvm import cache
from camel_kit_jvm.argument_files import write_launcher_arguments
from camel_kit_jvm.compiler import compile_jar
from camel_kit_jvm.snapshot import FileContent
from camel_kit_maven.tools import find_java
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.classpath import ClassPath
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_jvm.snapshot import FileSnapshot

DAEMON_CLASS = "camelkit.daemon.HarnessDaemon"


class JvmLaunchOptions(NamedTuple):
    """How to start a daemon."""

    command: Sequence[str]
    environment: Mapping[str, str]
    archive: Path  # the class-data sharing archive, which the first daemon to exit writes
    key: cache.KeyParts  # a running daemon is reused only if it was started with the same key


def compile_harness(sources: FileSnapshot, classpath: ClassPath, sandbox: Sandbox, context: Context) -> Path:
    """Compile the harness `sources` and the daemon's class against `classpath`, and return the jar."""
    daemon_source = Path(__file__).with_name("HarnessDaemon.java").read_text(encoding="utf-8")
    sources = sources | {"src/test/java/camelkit/daemon/HarnessDaemon.java": FileContent.from_text(daemon_source)}
    options = ["-parameters", "-proc:none"]
    return compile_jar(sources, sandbox, context, name="harness classes", jars=classpath.list_jars(), options=options)


def build_launch_options(home: Path, harness_jar: Path, jars: Sequence[str], sandbox: Sandbox) -> JvmLaunchOptions:
    """Write the daemon's argument file in the directory `home`, and return its launch options.

    `harness_jar` and `jars` are its class path. It loads the project's classes anew for each request.
    """
    options = [
        *sandbox.java_options,
        *sandbox.properties,
        *("-ea", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:+DisableAttachMechanism", "-Djava.awt.headless=true"),
        f"-Djava.io.tmpdir={home / 'tmp'}",
        *(() if sandbox.keeps_user_home else (f"-Duser.home={home / 'tmp'}",)),
        f"-Dcamelkit.project={home / 'project'}",
        "-Dcamelkit.servers.recordClasses=true",
    ]
    classpath = os.pathsep.join([str(harness_jar), *jars])
    write_launcher_arguments(home / "arguments", [*options, "-cp", classpath])
    command = [*sandbox.command_prefix, str(find_java()), f"@{home / 'arguments'}"]
    environment = {**sandbox.environment, RUN_ID_VARIABLE: os.environ.get(RUN_ID_VARIABLE, "")}
    key = {
        "command": cache.compute_key(command),
        "environment variables": cache.compute_key(environment),
        "JVM options": cache.compute_key(options),
        "harness or libraries": cache.compute_key(classpath),
    }
    return JvmLaunchOptions(command, environment, harness_jar.with_name("classes.jsa"), key)
