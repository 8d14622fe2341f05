"""Generating a project of the release again moves its harness out of `src/test/java`."""

from camel_kit_citrus.paths import HARNESS_SOURCE_ROOT, LEGACY_HARNESS_SOURCE_DIRECTORY
from camel_kit_design.loader import load_design
from camel_kit_project.generator import FileProvenance, build_test_files, find_replaced_user_files, generate_project
from camel_kit_project.manifest import ChecksumManifest
from tests.compatibility.support import read_files
from tests.support import write_files
from tests.support.second_ship import append_text, create_context

EDITED_CLASS = f"{LEGACY_HARNESS_SOURCE_DIRECTORY}/Judge.java"
USER_FILES = {f"{LEGACY_HARNESS_SOURCE_DIRECTORY}/UserTest.java": b"package camelkit; class UserTest {}"}


def read_test_sources(project):
    return {name: content for name, content in read_files(project).items() if name.startswith("src/test/java/")}


def test_generator_removes_only_generated_classes(copy_project):
    project = write_files(copy_project("published"), USER_FILES)

    generate_project(project, load_design(project), create_context(project))

    assert read_test_sources(project) == USER_FILES
    assert (project / HARNESS_SOURCE_ROOT / "camelkit/AcceptanceTest.java").is_file()


def test_generator_saves_edited_class_when_user_declines_its_removal(copy_project):
    project = write_files(copy_project("published"), USER_FILES)
    append_text(project / EDITED_CLASS, "// edited\n")
    edited_content = (project / EDITED_CLASS).read_bytes()
    design, context = load_design(project), create_context(project)
    tests = build_test_files(project, design, context)
    assert find_replaced_user_files(ChecksumManifest(project, project), tests) == [EDITED_CLASS]

    generate_project(project, design, context, provenance=FileProvenance(backed_up=[EDITED_CLASS]))

    assert read_test_sources(project) == USER_FILES | {f"{EDITED_CLASS}.edited": edited_content}
