"""Generating a project of the release again changes none of its versions."""

from attrs import evolve

from camel_kit_design.loader import load_design
from camel_kit_maven.pom import read_pom
from camel_kit_project.generator import generate_project
from tests.support.second_ship import create_context


def read_versions(project):
    pom = read_pom(project / "pom.xml")
    artifacts = (*pom.dependencies, *pom.plugins)
    return {"java": pom.java_release} | {item.artifact: item.version for item in artifacts if item.version}


def test_generator_retains_versions_and_java_release(copy_project):
    project = copy_project("published")
    expected = read_versions(project)

    generate_project(project, load_design(project), create_context(project))

    assert expected.items() >= {"java": 17, "junit-jupiter": "5.14.2", "maven-surefire-plugin": "3.5.4"}.items()
    assert read_versions(project).items() >= expected.items()


def test_generator_takes_version_that_design_states(copy_project):
    project = copy_project("published")
    design = evolve(load_design(project), dependencies=("org.slf4j:slf4j-simple:2.0.19",))

    generate_project(project, design, create_context(project))

    assert read_versions(project).items() >= {"slf4j-simple": "2.0.19", "junit-jupiter": "5.14.2"}.items()


def test_generator_retains_only_java_release_when_camel_version_changes(copy_project):
    project = copy_project("published")

    generate_project(project, evolve(load_design(project), camel_version="4.17.0"), create_context(project))

    assert read_versions(project).items() >= {"java": 17, "junit-jupiter": "6.1.3"}.items()
