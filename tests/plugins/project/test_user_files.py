"""Generation removes and replaces only the files that it wrote."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camel_kit_design.loader import parse_design
from camel_kit_design.revision.user_text import find_removed_text, restore_text
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.generator import FileProvenance, generate_project
from camel_kit_project.manifest import MANIFEST_FILE, ChecksumManifest, format_manifest
from camel_kit_verify.execution.sources import collect_sources
from tests.support import write_files
from tests.support.second_ship import (
    FIRST_DESIGN,
    ROUTE_FILE,
    TEST_FILE,
    append_text,
    build_design,
    create_context,
)

pytestmark = pytest.mark.integration

USER_FILES = {
    "src/test/java/camelkit/MyOwnTest.java": "package camelkit; class MyOwnTest {}",
    "src/test/java/camelkit/support/Helper.java": "package camelkit.support; class Helper {}",
    "src/test/resources/camelkit/data.json": "{}",
    "src/test/resources/camelkit/schema.sql": "CREATE TABLE mine (id INT)",
    "src/test/resources/order-copy/mine.citrus.it.yaml": "name: mine\nactions: []\n",
}
RENAMED_EXAMPLE = FIRST_DESIGN.replace("a message is copied", "a copy is made")


def generate_again(project, design=FIRST_DESIGN, **options):
    generate_project(project, parse_design(design), create_context(project), **options)


@pytest.mark.parametrize("has_manifest", [True, False])
def test_generate_keeps_the_users_files_and_removes_an_obsolete_test(published, has_manifest):
    user_files = USER_FILES | {"src/test/resources/order-copy/copy.citrus.it.yaml": (published / TEST_FILE).read_text()}
    write_files(published, user_files)
    if not has_manifest:
        (published / MANIFEST_FILE).unlink()
    generate_again(published, RENAMED_EXAMPLE)
    assert {name: (published / name).read_text() for name in user_files} == user_files
    assert not (published / TEST_FILE).exists()


def test_generate_keeps_an_edited_test_whose_example_is_gone(published):
    append_text(published / TEST_FILE, "# mine\n")
    generate_again(published, RENAMED_EXAMPLE)
    assert (published / TEST_FILE).read_text().endswith("# mine\n")


def test_generate_restores_the_users_file_when_its_path_is_no_longer_generated(published, tmp_path):
    append_text(published / TEST_FILE, "# mine\n")
    candidate = shutil.copytree(published, tmp_path / "candidate")
    generate_again(candidate, base=published)
    generate_again(candidate, RENAMED_EXAMPLE, base=published)
    assert (candidate / TEST_FILE).read_text().endswith("# mine\n")


def test_generate_saves_a_kept_test_under_an_unused_name(published):
    original = (published / TEST_FILE).read_text()
    write_files(published, {TEST_FILE: original + "# mine\n", f"{TEST_FILE}.edited": "earlier"})
    generate_again(published, provenance=FileProvenance(backed_up=[TEST_FILE]))
    contents = [(published / f"{TEST_FILE}{suffix}").read_text() for suffix in ("", ".edited", ".edited-2")]
    assert contents == [original, "earlier", original + "# mine\n"]


def test_manifest_recognises_the_released_harness_without_a_checksum_file(tmp_path):
    name = "src/test/java/camelkit/FailedSends.java"
    write_files(tmp_path, {name: (Path(__file__).parent / "released/FailedSends.java").read_bytes()})
    assert ChecksumManifest(tmp_path, tmp_path).is_generated(name)
    append_text(tmp_path / name, "// mine\n")
    assert not ChecksumManifest(tmp_path, tmp_path).is_generated(name)


def test_manifest_omits_a_flow_file_with_the_users_text(published):
    assert ChecksumManifest(published, published).is_generated(ROUTE_FILE)
    generate_again(published, provenance=FileProvenance(user_files=[ROUTE_FILE]))
    assert not ChecksumManifest(published, published).is_generated(ROUTE_FILE)


def test_verify_builds_the_users_files_in_the_harness_directories(published):
    write_files(published, USER_FILES)
    sources = collect_sources(
        published, read_snapshot(published), parse_design(FIRST_DESIGN), create_context(published)
    )
    assert (USER_FILES.keys() - sources.files.keys(), sources.drift_findings) == (set(), ())


@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_generate_keeps_the_default_properties_after_the_pom_is_edited(tmp_path, runtime):
    design = build_design(project=f"runtime: {runtime}\n")
    generate_again(tmp_path, design)
    expected = read_project_properties(tmp_path)
    append_text(tmp_path / "pom.xml", "<!-- mine -->\n")
    generate_again(tmp_path, design)
    assert read_project_properties(tmp_path) == expected
    assert expected["camel.main.name"] == "shop"


def test_generate_keeps_the_users_files_at_the_other_generated_paths(tmp_path):
    user_files = {
        "docs/constitution.md": "Our rules.\n",
        "src/main/resources/camel/design-beans.camel.yaml": "- beans: []\n",
        ".kaoto": '{"mine": {}}',
    }
    compose = "services:\n  cache:  # mine\n    image: redis:6\n"
    write_files(tmp_path, user_files | {"docker-compose.yaml": compose})
    extras = 'beans: [{name: store, type: java.util.HashMap}]\nservices: [{name: cache, image: "redis:7"}]\n'
    generate_again(tmp_path, build_design(project=extras))
    assert {name: (tmp_path / name).read_text() for name in user_files} == user_files
    assert (tmp_path / "docker-compose.yaml").read_text() == compose


@given(content=st.binary(), noise=st.text(), name=st.from_regex(r"[a-z][a-z .é-]{0,20}[a-z]", fullmatch=True))
def test_manifest_recognises_recorded_content_beside_any_other_lines(tmp_path_factory, content, noise, name):
    text = f"{noise}\n{format_manifest({name: content}, ())}=======\n"
    root = write_files(tmp_path_factory.mktemp("manifest"), {MANIFEST_FILE: text, name: content})
    assert ChecksumManifest(root, root).is_generated(name)
    write_files(root, {name: content + b"x"})
    assert not ChecksumManifest(root, root).is_generated(name)


PARAGRAPHS = st.sampled_from(
    ["Words.", "Two\nlines.", "- item", "### Detail", "```sql\nA\n\nB\n```", "<!-- one\n\ntwo -->", "> Quoted é."]
)


@given(before=st.lists(PARAGRAPHS, max_size=5), after=st.lists(PARAGRAPHS, max_size=5))
def test_restore_text_leaves_a_valid_design_with_each_removed_paragraph(before, after):
    current, later = (build_design(prose="\n\n".join(paragraphs)) for paragraphs in (before, after))
    restored = restore_text(current, later, find_removed_text(current, later, ()), restores_flows=True)
    assert all(paragraph in parse_design(restored).text for paragraph in (*before, *after))
    assert find_removed_text(current, restored, ()) == []
