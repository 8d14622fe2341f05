"""Small projects for the checker's tests."""

import textwrap

from camel_kit_checks.api import check_paths
from camel_kit_checks.project import ValidationOptions
from camel_kit_core.bootstrap import create_context
from tests.benchmarks.real_camel import build_pom_text
from tests.support import write_files

ROUTE_PATH = "src/main/resources/camel/a.camel.yaml"
PROPERTIES_PATH = "src/main/resources/application.properties"
ARTIFACTS = ("main", "yaml-dsl", "core", "jackson", "http", "kafka", "sql", "jsonpath", "ftp", "platform-http")
FIRST_STEP_LINE = 7


def build_route(*steps, source="timer:tick", name="parcel-intake"):
    """Steps in flow style take a line each, from line FIRST_STEP on."""
    head = (
        f'- route:\n    id: {name}\n    description: Take parcels in\n    from:\n      uri: "{source}"\n      steps:\n'
    )
    return head + "".join(f"        - {textwrap.indent(step, ' ' * 10).lstrip()}\n" for step in steps)


def write_project(root, text, files=None, version="4.22.3"):
    """A project in which nothing is left unknown. A file given as None is left out."""
    default_files = {
        ROUTE_PATH: text,
        PROPERTIES_PATH: "host=example.org\nlimit=30\n",
        "pom.xml": build_pom_text(version, ARTIFACTS),
    }
    return write_files(
        root, {name: content for name, content in (default_files | (files or {})).items() if content is not None}
    )


def validate_paths(paths, context, **options):
    """Return the violations in `paths`. `options` are the fields of `ValidationOptions`."""
    return check_paths(paths, context, ValidationOptions(**options)).violations


def validate_route(root, text, files=None, version="4.22.3", constitution=False):
    write_project(root, text, files, version)
    return validate_paths([root], create_context(root), constitution=constitution)


def summarize_violations(violations):
    return [(violation.rule, violation.severity) for violation in violations]


JAVA_PATH = "src/main/java/demo/Routes.java"
XML_PATH = "src/main/resources/camel/routes.xml"
FIRST_STATEMENT_LINE = 6


def build_java_routes(*statements, name="Routes", annotation="", base="RouteBuilder"):
    """Each statement of `configure` takes a line, from line FIRST_STATEMENT_LINE on."""
    head = f"package demo;\nimport org.apache.camel.*; import org.apache.camel.builder.*;\n{annotation}\n"
    body = "".join(f"{statement}\n" for statement in statements)
    return f"{head}public class {name} extends {base} {{\npublic void configure() {{\n{body}}}\n}}\n"


def build_xml_routes(*lines, root="routes"):
    """Each of `lines` takes a line, from line FIRST_STATEMENT_LINE on."""
    return f"<{root}>" + "\n" * (FIRST_STATEMENT_LINE - 1) + "\n".join(lines) + f"\n</{root}>\n"
