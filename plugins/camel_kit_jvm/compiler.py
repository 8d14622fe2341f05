"""Compiles Java sources without Maven, once for each combination of sources, options and libraries."""

import os
import shutil
from pathlib import Path
lazy import tempfile
lazy from collections.abc import Callable, Sequence

from camel_kit_core.api import log_debug, run_process
from camel_kit_jvm import cache, settings
from camel_kit_jvm.argument_files import write_compiler_arguments
from camel_kit_jvm.snapshot import get_digests, write_snapshot
from camel_kit_maven.tools import find_java, get_java_version
lazy from camel_kit_core.api import Context, ProcessResult
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_jvm.snapshot import FileSnapshot

# The compiler reads its `@file` in `file.encoding`, which on Java 17 defaults to the system's code page.
COMPILER_ARGUMENTS = (
    "-XX:+UseSerialGC",
    "-Duser.language=en",
    "-Dfile.encoding=UTF-8",
    "-m",
    "jdk.compiler/com.sun.tools.javac.Main",
)
FIRST_JAVA_WITHOUT_IMPLICIT_PROCESSORS = 23

# Runs `javac` in a running JVM on an argument file. Returns None if that JVM or its compiler crashed.
type WarmCompiler = Callable[[Path], ProcessResult | None]


class CompilationError(Exception):
    """The compiler failed. `output` is what it printed, after the limit that stopped it, if any."""

    def __init__(self, process: ProcessResult) -> None:
        self.process = process
        self.output = f"{process.stop_reason}\n{process.stderr}{process.stdout}".strip()
        super().__init__(self.output)


def compile_jar(
    sources: FileSnapshot,
    sandbox: Sandbox,
    context: Context,
    *,
    name: str,
    jars: Sequence[str],
    options: Sequence[str],
    warm_compiler: WarmCompiler | None = None,
) -> Path:
    """Compile `sources` against `jars` with the compiler's `options`, or raise `CompilationError`.

    `sources` are in UTF-8, unless `options` has `-encoding`.
    The result is a cached jar, because class-data sharing accepts no directories. `name` identifies it in the log.
    `warm_compiler` is used in place of a new process, unless the JDK may run an annotation processor from `jars`.
    """
    java = find_java()
    key = get_digests(sources) | {
        "compiler options": cache.compute_key(options),
        "JDK": cache.compute_fingerprint([java.resolve()]),
        "libraries": cache.compute_fingerprint(jars),
    }
    jar = cache.get_directory("compiled", cache.compute_key(key)) / "classes.jar"
    if jar.is_file():
        log_debug(__name__, "%s cache hit: %s", name, jar)
        return jar
    cache.log_shared_cache_miss(name, key, context.project)
    context.progress(f"Compiling {len(sources)} Java files...")
    with tempfile.TemporaryDirectory(dir=jar.parent) as scratch_name:
        scratch = Path(scratch_name)
        write_snapshot(sources, scratch)
        (scratch / "classes").mkdir()
        arguments = ["-encoding", "UTF-8", "-g", "-nowarn", *options, "-cp", os.pathsep.join(jars)]
        process = None
        if warm_compiler and get_java_version() >= FIRST_JAVA_WITHOUT_IMPLICIT_PROCESSORS:
            process = _run_warm_compiler(warm_compiler, scratch, arguments, list(sources))
        if not process:
            write_compiler_arguments(scratch / "arguments", [*arguments, "-d", "classes", *sources])
            process = run_process(
                [*sandbox.command_prefix, str(java), *sandbox.java_options, *COMPILER_ARGUMENTS, "@arguments"],
                cwd=scratch,
                timeout=context.settings[settings.BUILD_TIMEOUT],
                env=sandbox.environment,
            )
        if process.exit_code:
            raise CompilationError(process)
        temporary_file = shutil.make_archive(str(scratch / "archive"), "zip", scratch / "classes")
        if not jar.is_file():  # a JVM may have another process's copy open by now
            Path(temporary_file).replace(jar)
    return jar


def _run_warm_compiler(
    warm_compiler: WarmCompiler, directory: Path, options: Sequence[str], source_paths: Sequence[str]
) -> ProcessResult | None:
    """Run `warm_compiler` as if in `directory`, to which `source_paths` and the paths in its output are relative."""
    paths = (str(directory / path) for path in ("classes", *source_paths))
    write_compiler_arguments(directory / "arguments", [*options, "-d", *paths])
    process = warm_compiler(directory / "arguments")
    return process and process._replace(stderr=process.stderr.replace(f"{directory}{os.sep}", ""))
