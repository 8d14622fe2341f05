"""`nox` runs what CI runs; `nox -l` lists the rest."""

import json
import os
from itertools import takewhile
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_existing_virtualenvs = True

PYPROJECT = nox.project.load_toml("pyproject.toml")
PARALLEL = ("-n", "auto", "--dist", "loadfile")


def install_group(session, group):
    session.install("--editable", ".", *nox.project.dependency_groups(PYPROJECT, group))
    # Every test starts Python many times, which is slow without bytecode.
    session.env["PYTHONDONTWRITEBYTECODE"] = None


@nox.session
def lint(session):
    """Ruff, and the layers of imports."""
    install_group(session, "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("lint-imports")


@nox.session
def types(session):
    """Strict mypy on the source."""
    install_group(session, "types")
    session.run("mypy")


@nox.session
def tests(session):
    """The tests, on real Maven and Camel. Arguments go to pytest."""
    install_group(session, "test")
    session.run("pytest", *PARALLEL, *session.posargs)


@nox.session(default=False)
def unit(session):
    """The tests that need no JVM, browser or network. The first run downloads Camel's catalogs with Maven."""
    install_group(session, "test")
    session.run("python", "-m", "tests.support.catalogs")
    # With this JAVA_HOME, a test that starts Java or Maven fails.
    environment = {"JAVA_HOME": str(session.cache_dir.absolute())}
    selection = "not (jvm or browser or host or integration or extended)"
    session.run("pytest", "-m", selection, *PARALLEL, *session.posargs, env=environment)


@nox.session(default=False)
def extended(session):
    """The tests that are too slow for every commit."""
    install_group(session, "test")
    session.run("pytest", "-m", "extended and not host", *PARALLEL, *session.posargs)


@nox.session(default=False)
def hosts(session):
    """Install the seven hosts, and ship in each on a scripted model. Needs Linux, root and npm."""
    install_group(session, "test")
    directory = os.environ.get("CAMEL_KIT_TEST_HOSTS") or str(session.cache_dir.absolute() / "hosts")
    session.run("python", "-m", "tests.hosts.install", directory)
    session.run("pytest", "-m", "host", "tests/hosts", *session.posargs, env={"CAMEL_KIT_TEST_HOSTS": directory})
    if errors := json.loads(Path(directory, "install-errors.json").read_bytes()):
        for host, error in errors.items():
            session.warn(f"{host} SKIPPED: {error}")
        session.skip(f"not installed and not tested: {', '.join(errors)}; no test of another host failed")


@nox.session(default=False)
def bench(session):
    """Whole processes side by side, as ratios. Arguments are benchmarks, then options: `-- verify --flows 1`."""
    install_group(session, "test")
    benchmark_names = sorted(path.stem.removeprefix("bench_") for path in Path("tests/benchmarks").glob("bench_*.py"))
    selected_names = list(takewhile(benchmark_names.__contains__, session.posargs))
    options = session.posargs[len(selected_names) :]
    if options and not selected_names:
        session.error(f"{options[0]} is not one of the benchmarks {', '.join(benchmark_names)}")
    for name in selected_names or benchmark_names:
        session.run("python", "-m", f"tests.benchmarks.bench_{name}", *options)
