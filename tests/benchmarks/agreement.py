"""Mutates good routes, and compares the checker's verdicts with real Camel's.

`python -m tests.benchmarks.agreement [VERSION]...` prints the figures, and each mutant on which the two differ.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from camel_kit_core.bootstrap import create_context
from tests.benchmarks.measurement import format_table
from tests.benchmarks.real_camel import TUNED_JVM_OPTIONS, build_pom_text, compile_java_program
from tests.support import write_files
from tests.support.routes import validate_paths

GOOD_ROUTES = Path(__file__).with_name("good_routes")
ARTIFACTS = ("main", "yaml-dsl", "core", "jackson", "sql")
PROPERTIES = "weight.limit=30\nstock.url=jdbc:h2:mem:stock\ncamel.component.direct.block=false\n"
MUTATIONS = (
    (r"^  ", ""),
    (r"^", "  "),
    (r"- ", ""),
    (r'"(.*)"', r"\1"),
    (r"([a-z])([A-Z]\w*:)", lambda match: f"{match[1]}-{match[2][0].lower()}{match[2][1:]}"),
    (r"\$\{([^}]*)\}", r"\1"),
    (r"\}", ""),
    (r" == ", " = "),
    (r" == ", "=="),
    (r"&&", "and"),
    (r"'(\w+)'", r"\1"),
    (r"simple", "constant"),
    (r"toD", "to"),
    (r"#", ""),
    (r"\b(true|\d+)$", "many"),
    (r"(: ).+", r"\1"),
)


class MutantVerdict(NamedTuple):
    change: str
    camel: str  # fails, differs (it runs, with another reply) or same
    detail: str
    errors: list[str]


def generate_mutants(text):
    """Yield each change and its result: a line of `text` deleted, changed by one of MUTATIONS, or misspelt."""
    lines = text.splitlines()
    for index, line in enumerate(lines):
        changed = ["", *(re.sub(pattern, replacement, line, count=1) for pattern, replacement in MUTATIONS)]
        changed += [line[: word.end() - 2] + line[word.end() - 1 :] for word in re.finditer(r"[A-Za-z]{4,}", line)]
        for new in dict.fromkeys(changed):
            if new != line:
                yield f"{index + 1}: {new!r}", "\n".join([*lines[:index], new, *lines[index + 1 :], ""])


def collect_verdicts(version, scratch):
    cases, shared = {}, {"application.properties": PROPERTIES, "pom.xml": build_pom_text(version, ARTIFACTS)}
    for route in sorted(GOOD_ROUTES.iterdir()):
        good, name = route.read_text(encoding="utf-8"), route.name.partition(".")[0]
        for number, (change, text) in enumerate([("unchanged", good), *generate_mutants(good)]):
            # The message is sent to direct:start, so a mutant that renames it tells nothing.
            if "direct:start" in text or "uri: direct:" not in change:
                cases[f"{name}-{number}"] = f"{name} {change}"
                write_files(scratch / "cases" / f"{name}-{number}", shared | {"route.camel.yaml": text})
    java, arguments = compile_java_program("Verdicts", version, ARTIFACTS, scratch / "java")
    command = [java, *TUNED_JVM_OPTIONS, *arguments, scratch / "cases"]
    output = subprocess.run(command, cwd=scratch, capture_output=True, encoding="utf-8", check=True).stdout
    real = {name: rest for name, *rest in (line.split("\t", 2) for line in output.splitlines())}
    context = create_context(scratch)
    for name, change in cases.items():
        phase, detail = real[name]
        camel = "fails" if phase != "ok" else "same" if real[name] == real[f"{name.split('-')[0]}-0"] else "differs"
        violations = validate_paths([scratch / "cases" / name], context, constitution=False)
        yield MutantVerdict(
            change, camel, detail, [violation.rule for violation in violations if violation.severity == "error"]
        )


def main(versions):
    rows = []
    for version in versions:
        with tempfile.TemporaryDirectory() as scratch:
            verdicts = list(collect_verdicts(version, Path(scratch)))
        for verdict in verdicts:
            if bool(verdict.errors) != (verdict.camel == "fails"):
                print(version, verdict.camel, verdict.change, verdict.errors or verdict.detail[:100])
        total, flagged = (
            Counter(verdict.camel for verdict in verdicts),
            Counter(verdict.camel for verdict in verdicts if verdict.errors),
        )
        rows.append(
            (version, len(verdicts), *(f"{flagged[kind]} of {total[kind]}" for kind in ("fails", "differs", "same")))
        )
    print(
        format_table(
            ("Camel", "Routes", "Errors where Camel fails", "Where its reply differs", "Where it is the same"), rows
        )
    )


if __name__ == "__main__":
    main(sys.argv[1:] or ["4.22.3", "4.17.0"])
