"""`camel-kit verify --watch`: which saves start a verification, and the command itself."""

import json
import signal
import subprocess
import time
from contextlib import closing, contextmanager

import psutil
import pytest

from camel_kit_design.model import DESIGN_FILE
from camel_kit_jvm import cache
from camel_kit_verify.watch.changes import watch_changes
from tests.support import CLI_PATH, run_cli, wait_until, write_files
from tests.support.jvm import NEEDS_MAVEN, replace_in_file, write_generated_project

ROUTE = "src/main/resources/camel/greet.camel.yaml"
DESIGN = """\
```yaml project
name: greetings
```
```yaml flow
id: greet
description: Greet the sender
from: direct:greet
steps:
  - setBody: {expression: {simple: {expression: "Hello ${body}"}}}
examples:
  - {name: greets, given: {body: you}, expect: {reply: {body: Hello you}}}
```
"""
POM = "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><version>1</version>{}</project>"


@contextmanager
def open_changes(root):
    """Yield a function that waits for the next changed paths in `root`, and returns them."""
    with closing(watch_changes(root, ())) as changes:
        assert next(changes) == []
        yield lambda: [path.relative_to(root, walk_up=True).as_posix() for path in next(changes)]


@pytest.mark.timeout(60)
def test_reports_inputs_and_ignores_outputs(tmp_path):
    write_files(tmp_path, {ROUTE: "a", "src/old.txt": "a", ".gitignore": "build/\n"})
    with open_changes(tmp_path) as read_changes:
        ignored_names = ("target/a", "build/a", ".camel-kit/runs/a", "verify.log", "src/.a.swp", f"{ROUTE}~")
        write_files(tmp_path, dict.fromkeys((*ignored_names, "src/target/new.txt", "atomic.tmp"), "b"))
        (tmp_path / "atomic.tmp").replace(tmp_path / ROUTE)
        (tmp_path / "src/old.txt").unlink()
        assert read_changes() == [ROUTE, "src/old.txt", "src/target/new.txt"]

        for text in ("c", "b"):  # a verification in progress may have read "c"
            write_files(tmp_path, {ROUTE: text})
        assert read_changes() == [ROUTE]

        write_files(tmp_path, {".camel-kit/config.properties": "jvm.idle=1s"})
        assert read_changes() == [".camel-kit/config.properties"]


@pytest.mark.timeout(60)
def test_reports_parent_and_sibling_of_module(tmp_path):
    modules = "<packaging>pom</packaging><modules><module>app</module><module>lib</module></modules>"
    parent = "<parent><groupId>a</groupId><artifactId>all</artifactId><version>1</version></parent>"
    dependency = "<dependency><groupId>a</groupId><artifactId>lib</artifactId><version>1</version></dependency>"
    poms = {
        "pom.xml": POM.format(f"<artifactId>all</artifactId>{modules}"),
        "lib/pom.xml": POM.format(f"{parent}<artifactId>lib</artifactId>"),
        "app/pom.xml": POM.format(f"{parent}<artifactId>app</artifactId><dependencies>{dependency}</dependencies>"),
    }
    write_files(tmp_path, poms)
    with open_changes(tmp_path / "app") as read_changes:
        write_files(tmp_path, {"lib/src/A.java": "class A {}"})
        assert read_changes() == ["../lib/src/A.java"]
        write_files(tmp_path, {"pom.xml": poms["pom.xml"] + "\n"})
        assert read_changes() == ["../pom.xml"]


def test_refuses_mutate(tmp_path):
    result = run_cli("verify", "--watch", "--mutate", cwd=tmp_path)

    assert (result.returncode, "--watch cannot be combined with --mutate" in result.stderr) == (2, True)


@contextmanager
def start_watch(root, *options):
    """Yield the process of `verify --watch --json` in `root`, and a function that returns its next object."""
    output_path = root / "results.json"  # inside the project, where it must not count as a save
    command = [CLI_PATH, "verify", "--watch", "--json", *options]
    with (
        output_path.open("wb") as output,
        output_path.open("rb") as reader,
        subprocess.Popen(command, cwd=root, stdout=output, stderr=subprocess.PIPE, text=True) as process,
    ):

        def read_result():
            wait_until(lambda: b"\n" in output_path.read_bytes()[reader.tell() :] or process.poll() is not None)
            return json.loads(reader.readline() or pytest.fail(process.stderr.read()))

        try:
            yield process, read_result
        finally:
            process.kill()


def test_continues_after_invalid_design_and_settings(tmp_path):
    write_files(tmp_path, {DESIGN_FILE: "```yaml flow\nid: [\n```\n"})
    with start_watch(tmp_path) as (process, read_result):
        first = read_result()
        write_files(tmp_path, {".camel-kit/config.properties": "jvm.idle=soon"})
        second = read_result()
        process.terminate()

        assert (first["status"], first["changed"], first["findings"][0]["file"]) == ("FAIL", [], DESIGN_FILE)
        assert (second["status"], second["changed"]) == ("ERROR", [".camel-kit/config.properties"])
        assert "jvm.idle" in second["error"]["message"]
        assert process.wait(60) == 1
        assert "Traceback" not in process.stderr.read()


@pytest.mark.extended
@NEEDS_MAVEN[0]
@NEEDS_MAVEN[1]
def test_passes_fails_and_passes_in_one_daemon(tmp_path):
    write_generated_project(tmp_path, DESIGN)
    process_record = cache.get_project_path(tmp_path) / "ipc/process"
    with start_watch(tmp_path) as (process, read_result):
        assert read_result()["status"] == "PASS"
        daemon_pid = cache.read_entry(process_record)["pid"]

        replace_in_file(tmp_path / ROUTE, "Hello", "Goodbye")
        result = read_result()
        assert (result["status"], result["changed"]) == ("FAIL", [ROUTE])
        assert "Goodbye you" in json.dumps(result["findings"])

        pom = (tmp_path / "pom.xml").read_bytes()
        write_files(tmp_path, {"pom.xml": "<project>"})
        assert read_result()["status"] in {"FAIL", "ERROR"}

        time.sleep(4)  # longer than the tests' `jvm.idle`
        replace_in_file(tmp_path / ROUTE, "Goodbye ${body}", "Hello ${body.trim()}")
        write_files(tmp_path, {"pom.xml": pom})
        assert read_result()["status"] == "PASS"
        assert cache.read_entry(process_record)["pid"] == daemon_pid
        assert psutil.pid_exists(daemon_pid)

        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()
