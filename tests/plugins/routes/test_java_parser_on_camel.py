"""The Java parser's trees and line numbers, and the mutants of a Java route, compared with real Camel."""

import re
import subprocess

import pytest

from camel_kit_verify.mutation.mutants import generate_mutants
from tests.benchmarks.real_camel import TUNED_JVM_OPTIONS, compile_java_program
from tests.support.java_routes import format_builder, get_catalog, parse_java

pytestmark = pytest.mark.jvm

CLAUSES = {"when", "otherwise", "onFallback", "doCatch", "doFinally"}
STATEMENTS = """\
from("direct:fee").routeId("fee")
    .choice()
        .when(header("zone").isEqualTo("abroad"))
            .setHeader("fee", constant(5))
            .choice()
                .when().simple("${header.weight} > " + LIMIT)
                    .setHeader("fee").constant(9)
            .endChoice()
        .otherwise()
            .setHeader("fee", constant(2))
    .end()
    .setBody(simple("fee ${header.fee}"));
RouteDefinition route = from(
    "direct:zoë");
route.
    process(exchange -> {
        exchange.getMessage().setBody("a");
    })
    .marshal()
        .json(JsonLibrary.Jackson)
    .to("mock:a",
        "mock:b")
    .toF
        ("mock:%s", "c");
addAudit(route);
route.doTry()
        .split(body().tokenize(",")).streaming()
            .filter(exchange -> exchange.isFailed()).wireTap("mock:tap").copy().end().stop().end()
        .endDoTry()
    .doCatch(IllegalStateException.class).onWhen(exceptionMessage().contains("a"))
        .delay(10).asyncDelayed().end().toD("mock:${body}")
    .endDoTry().end()
    .validate(header("n").in(1, 2))
    .aggregate(header("key"), AggregationStrategies.groupedBody()).completionSize(2)
        .enrich("direct:fee");
"""
MEMBERS = """\
static final int LIMIT = 30;
private void addAudit(ProcessorDefinition<?> definition) {
    definition.multicast().parallelProcessing().to("mock:audit").end();
}"""


@pytest.fixture(scope="module", params=["4.22.3", pytest.param("4.17.0", marks=pytest.mark.extended)])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def run_program(version, tmp_path_factory):
    java, arguments = compile_java_program("RouteModels", version, ["main"], tmp_path_factory.mktemp("models") / "a")

    def run_command(*words):
        command = [java, *TUNED_JVM_OPTIONS, *arguments, *map(str, words)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()

    return run_command


def describe_children(node, has_lines=False):
    """Return the steps and clauses of `node` as `RouteModels` prints them."""
    children = [child for child in node.children if child.is_step or child.name in CLAUSES]
    children.sort(key=lambda child: child.name == "otherwise")
    parts = [describe_node(child, has_lines) for child in children]
    return f"[{' '.join(parts)}]" if parts else ""


def describe_node(node, has_lines):
    mark = "#" if node.get_text("id") == "marked" else ""
    line = f"@{node.line}" if has_lines and node.name != "marshal" else ""
    return f"{node.name}{mark}{line}{describe_children(node, has_lines)}"


def write_sources(directory, texts):
    paths = [directory / str(index) / "Routes.java" for index in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.parent.mkdir()
        path.write_text(text, encoding="utf-8")
    return paths


def test_parser_nests_random_chains_as_camel_does(run_program, version):
    rows = [line.split("\t") for line in run_program("chains", 15, 1500)]
    mismatches = []
    for chain, expected in rows:
        route_file = parse_java(format_builder(f"{chain};"), version)
        actual = "ERROR" if route_file.problems else describe_children(route_file.routes[0].element)
        if actual != expected:
            mismatches.append((chain, expected, actual))
    assert sorted(mismatches, key=lambda row: len(row[0]))[:3] == []
    assert sum(expected != "ERROR" for _, expected in rows) > 500


def test_parser_and_mutants_agree_with_compiled_routes(run_program, version, tmp_path):
    route_file = parse_java(format_builder(STATEMENTS, MEMBERS), version)
    mutants = list(generate_mutants(route_file, route_file.elements, ["mock:other"], get_catalog(version)))
    texts = [route_file.text, *(mutant.text for mutant in mutants)]
    trees = [
        " ".join(describe_node(route.element, True) for route in parse_java(text, version).routes) for text in texts
    ]
    # For a data format clause, Camel reports a line of its own source.
    camel_trees = run_program("sources", *write_sources(tmp_path, texts))
    assert [re.sub(r"marshal@\d+", "marshal", tree) for tree in camel_trees] == trees
    steps = [node for node in route_file.elements if node.is_step]
    assert sum(mutant.kind == "drop-step" for mutant in mutants) == len(steps)
    assert sum(mutant.kind == "negate-condition" for mutant in mutants) == 6
