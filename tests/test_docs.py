"""The manual's links resolve, its commands exist, and its tutorial runs."""

import re
import shlex
from importlib.metadata import entry_points
from types import ModuleType

import click
import pytest
from markdown_it import MarkdownIt

from camel_kit_core.bootstrap import create_context, create_plugin_manager
from camel_kit_core.cli import main
from camel_kit_design.loader import parse_design
from camel_kit_project.generator import generate_project
from tests.support import EXAMPLES, REPOSITORY, command_reference, run_cli, write_files
from tests.support.routes import build_route, write_project

PAGES = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("docs/examples/README.md")]
parametrize_pages = pytest.mark.parametrize(
    "page", sorted(PAGES), ids=lambda page: page.relative_to(REPOSITORY).as_posix()
)


def parse_blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def parse_inlines(page):
    return [child for token in parse_blocks(page) for child in token.children or ()]


def list_anchors(page):
    parsed = parse_blocks(page)
    titles = (parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def read_python_sample(page_name):
    [sample] = (token for token in parse_blocks(REPOSITORY / "docs" / page_name) if token.info == "python")
    return sample.content


def test_command_reference_matches_cli():
    content = command_reference.PAGE.read_text(encoding="utf-8")
    assert content == command_reference.render_command_reference(), "run `python -m tests.support.command_reference`"


def test_readme_links_every_page():
    linked = {REPOSITORY / inline.attrs["href"] for inline in parse_inlines(PAGES[0]) if inline.type == "link_open"}
    assert set(PAGES[1:]) <= linked


@parametrize_pages
def test_page_links_resolve(page):
    links = [
        inline.attrs.get("href") or inline.attrs["src"]
        for inline in parse_inlines(page)
        if inline.type in {"link_open", "image"}
    ]
    for path, _, anchor in (link.partition("#") for link in links if "://" not in link):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), f"{path}#{anchor}"


@parametrize_pages
def test_page_shows_only_existing_commands_and_options(page):
    code = [
        token.content for token in (*parse_blocks(page), *parse_inlines(page)) if token.type in {"fence", "code_inline"}
    ]
    calls = re.findall(r"(?m)(?:^|\$ |bin/)camel-kit ([a-z-]+)([^|&#\n]*)", "\n".join(code))
    root = click.Context(main)
    for name, arguments in calls:
        command = main.get_command(root, name)
        assert command, name
        options = {option for parameter in command.get_params(root) for option in parameter.opts}
        assert set(re.findall(r"(?<=[ \[])--?[a-z][a-z-]*", arguments)) <= options


def test_rule_sample_reports_ftp_when_installed_as_plugin(tmp_path):
    distribution = {
        "camel_kit_no_ftp.py": read_python_sample("rules.md"),
        "no_ftp-1.dist-info/METADATA": "Name: no-ftp\nVersion: 1\n",
        "no_ftp-1.dist-info/entry_points.txt": "[camel_kit]\nno-ftp = camel_kit_no_ftp\n",
    }
    site_directory = write_files(tmp_path / "site", distribution)
    write_project(tmp_path / "project", build_route("to: ftp://localhost/out"))
    result = run_cli("validate", cwd=tmp_path / "project", env={"PYTHONPATH": str(site_directory)})
    assert "error: ftp is not encrypted [acme-no-ftp]" in result.stdout, result.stderr


def test_runtime_sample_adds_property_to_generated_project(tmp_path):
    plugin = ModuleType("camel_kit_acme_runtime")
    exec(read_python_sample("projects.md"), vars(plugin))
    loaders = [(entry_point.name, entry_point.load) for entry_point in entry_points(group="camel_kit")]
    context = create_context(tmp_path)._replace(plugins=create_plugin_manager([*loaders, ("acme", lambda: plugin)]))
    generate_project(tmp_path, parse_design((EXAMPLES / "alerts/design-spec.md").read_text(encoding="utf-8")), context)
    properties = (tmp_path / "src/main/resources/application.properties").read_text(encoding="utf-8")
    assert "camel.main.shutdownTimeout=120" in properties


@pytest.mark.jvm
@pytest.mark.extended
def test_tutorial_commands_print_documented_output(tmp_path):
    design, *steps = (token for token in parse_blocks(REPOSITORY / "docs/tutorial.md") if token.type == "fence")
    (tmp_path / "design.md").write_text(design.content, encoding="utf-8")
    route = tmp_path / "src/main/resources/camel/parcel-sort.camel.yaml"
    for step in steps:
        lines = step.content.splitlines()
        if step.info == "diff":
            for old, new in zip(lines[::2], lines[1::2], strict=True):
                assert old[1:] in route.read_text(encoding="utf-8")
                route.write_text(route.read_text(encoding="utf-8").replace(old[1:], new[1:]), encoding="utf-8")
        elif step.info == "console":
            output = run_cli(*shlex.split(lines[0])[2:], cwd=tmp_path).stdout
            assert [line for line in lines[1:] if line not in output] == [], output
