"""Verifies a project that has no design, and so no harness: Maven builds and tests it, and then it is started."""

import os
import re
lazy from pathlib import Path

from camel_kit_core.api import CheckResult, Evidence, Finding, run_process
from camel_kit_jvm import settings
from camel_kit_jvm.argument_files import write_launcher_arguments
from camel_kit_jvm.classpath import resolve_classpath
from camel_kit_jvm.sandbox.policy import create_jvm_sandbox
from camel_kit_jvm.snapshot import select_files
from camel_kit_maven.tools import find_java
from camel_kit_project.layout import find_route_files
from camel_kit_project.main_class import find_main_class
from camel_kit_verify.evidence import build_failed_evidence, build_skipped_evidence
from camel_kit_verify.execution.build_tool import BuildTask
from camel_kit_verify.execution.build_tools import get_build_tool
from camel_kit_verify.execution.services import select_services
from camel_kit_verify.failures.build_error import BuildError, classify_tool_errors
from camel_kit_verify.failures.classifier import classify_process_failure
from camel_kit_verify.masking.maskers import create_snapshot_masker, save_log
from camel_kit_verify.user_tests import evaluate_user_tests, run_camel_cli_tests
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.classpath import ClassPath
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_jvm.snapshot import FileSnapshot

# Every route is built, so an invalid one fails. None is started, so no real files or messages are consumed.
BUILD_ROUTES_ONLY_OPTIONS = tuple(
    f"-Dcamel.{group}.{option}"
    for group in ("main", "springboot")  # the second until Camel 4.5
    for option in ("autoStartup=false", "durationMaxSeconds=1")
)
FREE_PORT_OPTIONS = tuple(f"-D{key}=0" for key in ("server.port", "camel.server.port", "quarkus.http.port"))
QUARKUS_JAR = "target/quarkus-app/quarkus-run.jar"
# The JVM's log of initialised classes shows which routes were built, whatever the application's own logging is.
CLASS_LOG_FILE = ".camel-kit-classes"
ARGUMENT_FILE = ".camel-kit-start"
ROUTE_CLASS = "org/apache/camel/impl/engine/DefaultRoute"
INITIALISED_CLASS_PATTERN = re.compile(r"Initializing '([^'$]+)")
CAMEL_LAUNCHER_PATTERN = re.compile(r"@SpringBootApplication|org\.apache\.camel\.main\b")
REQUIRED_VARIABLE_PATTERN = re.compile(r"(?:\{\{env:|\$\{(?:env:)?)([A-Z][A-Z0-9_]*)\}")
CONNECTION_ERROR_PATTERN = re.compile(r"java\.net\.(ConnectException|UnknownHostException|SocketException: Network)")
EXCEPTION_PATTERN = re.compile(r"(?m)^(?:Caused by: |Exception in thread \S+ )?((?:\w+\.)+\w*(?:Exception|Error)\b.*)")


def verify_plain_project(root: Path, files: FileSnapshot, context: Context) -> Evidence:
    """Run the build, start-up and test checks on `files`, the snapshot of the project in `root`."""
    tool = get_build_tool(root)
    try:
        with classify_tool_errors():
            classpath = resolve_classpath(root, context)
        sandbox = create_jvm_sandbox(context, select_services(None, classpath, context))
        context.progress(f"Building and testing with {tool.name}...")
        with tool.run_task(root, files, BuildTask.ALL_TESTS, sandbox, context) as build_result:
            if build_result.process.exit_code and not build_result.tests:
                raise BuildError(tool.parse_findings(build_result.process, "build"))
            startup_evidence = _start_application(build_result.directory, files, classpath, sandbox, context)
    except BuildError as error:
        skipped = build_skipped_evidence(("startup", "tests"), (), "the build failed")
        return build_failed_evidence("build", error.findings) + skipped
    evidence = Evidence((CheckResult("build", "PASS"),), safeguards=sandbox.safeguards)
    if build_result.has_build_error:
        evidence += build_failed_evidence("build", tool.parse_findings(build_result.process, "build"))
    tests = [*build_result.tests, *run_camel_cli_tests(files, sandbox, context)]
    return evidence + startup_evidence + evaluate_user_tests(tests)


def _start_application(
    directory: Path, files: FileSnapshot, classpath: ClassPath, sandbox: Sandbox, context: Context
) -> Evidence:
    """Start the application that Maven built from `files` in `directory`, and return the start-up check."""
    main_class = find_main_class(directory)
    launch_arguments = _build_launch_arguments(directory, files, classpath, main_class.name if main_class else "")
    if not launch_arguments:
        reason = "the project has neither Camel Main nor a main class that starts Camel"
        if main_class:
            reason = f"{main_class.name} cannot build its routes without starting them; `camel-kit adopt` tests them"
        return build_skipped_evidence(["startup"], (), reason)
    context.progress("Starting the application...")
    arguments = [*sandbox.java_options, *BUILD_ROUTES_ONLY_OPTIONS, *FREE_PORT_OPTIONS, *launch_arguments]
    write_launcher_arguments(
        directory / ARGUMENT_FILE, [f"-Xlog:class+init:file={CLASS_LOG_FILE}::filecount=0", *arguments]
    )
    configuration = "".join(content.read_text() for content in select_files(files, "src/main/resources").values())
    process = run_process(
        [*sandbox.command_prefix, str(find_java()), f"@{ARGUMENT_FILE}"],
        cwd=directory,
        timeout=context.settings[settings.TEST_TIMEOUT],
        env={**dict.fromkeys(REQUIRED_VARIABLE_PATTERN.findall(configuration), "1"), **sandbox.environment},
    )
    output = create_snapshot_masker(files, context)(process.stdout + process.stderr)
    save_log("start", output, context)
    if not process.exit_code:
        return _evaluate_loaded_routes(directory)
    if CONNECTION_ERROR_PATTERN.search(output):
        return build_skipped_evidence(["startup"], (), f"it needs a server to start; see {settings.PORTS.key}")
    causes = [process.stop_reason] if process.stop_reason else EXCEPTION_PATTERN.findall(output)
    causes = causes or output.splitlines()[-1:]
    finding = classify_process_failure(process, "\n".join(causes)).to_finding("startup", "".join(causes[-1:]))
    return build_failed_evidence("startup", [finding])


def _evaluate_loaded_routes(directory: Path) -> Evidence:
    """Return the start-up check of the application in `directory`, which has exited without an error."""
    classes = set(INITIALISED_CLASS_PATTERN.findall((directory / CLASS_LOG_FILE).read_text("utf-8", "replace")))
    paths = [path.relative_to(directory).as_posix() for path in find_route_files(directory)]
    if ROUTE_CLASS not in classes and not paths:
        return build_skipped_evidence(["startup"], (), "the project has no route")
    fix = (
        "Start Camel from a main class that adds the routes, or set camel.main.basePackageScan or routesIncludePattern"
    )
    if ROUTE_CLASS not in classes:
        message = f"The application started without a route, although {paths[0]} has one"
        finding = Finding("startup", "critical", message, rule="route-not-loaded", fix=fix, remedy="escalate")
        return build_failed_evidence("startup", [finding])
    findings = tuple(
        Finding(
            "startup",
            "suggestion",
            "The application does not load this class",
            rule="route-not-loaded",
            file=path,
            fix=fix,
        )
        for path in paths
        if path.startswith("src/main/java/")
        and path.removeprefix("src/main/java/").removesuffix(".java") not in classes
    )
    reason = f"every route {'that the application loads ' if findings else ''}was built, and none was started"
    return Evidence((CheckResult("startup", "PASS", reason),), findings=findings)


def _build_launch_arguments(directory: Path, files: FileSnapshot, classpath: ClassPath, main_class: str) -> list[str]:
    """Return the arguments of `java` that build the routes of the application in `directory` without starting them.

    There are none if it has no main class, or if its own `main_class` uses neither Camel Main nor Spring Boot.
    """
    if (directory / QUARKUS_JAR).is_file():
        return ["-jar", QUARKUS_JAR]
    if any(library.key == "io.quarkus:quarkus-core" for library in classpath.libraries):
        return []
    main_classes = [
        path.removeprefix("src/main/java/").removesuffix(".java").replace("/", ".")
        for path, content in select_files(files, "src/main/java", suffix=".java").items()
        if "void main(" in content.read_text() and CAMEL_LAUNCHER_PATTERN.search(content.read_text())
    ]
    if main_class:
        main_classes = [name for name in main_classes if name == main_class]
    elif any(library.key == "org.apache.camel:camel-main" for library in classpath.libraries):
        main_classes.append("org.apache.camel.main.Main")
    classes_directories = get_build_tool(directory).classes_directories
    if not main_classes or not any((directory / name).is_dir() for name in classes_directories):
        return []
    return [
        "-cp",
        os.pathsep.join([*classes_directories, *classpath.list_jars("test")]),
        main_classes[0],
    ]
