"""Ship the requirement documents on any backend, and judge the shipped projects."""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

import click

from camel_kit_core.api import list_run_ids
from camel_kit_core.run_queries import load_run
from camel_kit_core.testing import ScriptedAgent
from tests.evaluation.document_files import get_document_path, list_document_names
from tests.evaluation.judgement import DEFAULT_OUTAGE_SECONDS, Judgement, judge_project
from tests.support.hosts import HOSTS, run_init, snapshot_files

COLUMNS = ["Document", "Status", "Model calls", "Characters read", "Checks passed", "Failed checks", "False pass"]
SKILL_COMMAND = re.compile(r"Run `camel-kit ship ARGS --backend \S+ (\S+)`")

output_directory_argument = click.argument(
    "output_directory", metavar="OUT", type=click.Path(resolve_path=True, path_type=Path)
)
names_argument = click.argument("names", metavar="[NAME]...", nargs=-1, type=click.Choice(list_document_names()))


@click.group()
def main():
    pass


@main.command("ship")
@output_directory_argument
@names_argument
@click.option("--backend", required=True)
def ship_documents(output_directory, names, backend):
    """Ship each document NAME, or all of them, in its own directory under OUT."""
    skill = render_ship_skill(backend)
    output_flag = SKILL_COMMAND.search(skill)[1]
    for name in names or list_document_names():
        project = output_directory / name
        project.mkdir(parents=True, exist_ok=True)
        shutil.copy(get_document_path(name), project / "requirements.md")
        agent = ScriptedAgent(project, backend, {})
        is_new_run = not list_run_ids(project)
        outcome = advance_run(agent, output_flag)
        with project.with_suffix(".log").open("a", encoding="utf-8") as log:
            log.write(skill if is_new_run else "")
            log.writelines(
                f"{json.dumps(call.handoff, separators=(',', ':'))}{call.stderr.strip()}\n" for call in agent.outcomes
            )
        for task in agent.tasks:
            click.echo(json.dumps({"call": task["call"], "resultPath": task["resultPath"]}))
        if outcome and outcome.status != "RUNNING":
            click.echo(f"{name}: {outcome.status} {outcome.stderr or json.dumps(outcome.handoff)}", err=True)


def render_ship_skill(backend):
    """Return the file of the Ship skill that `init` writes for the host of `backend`, or else for Claude Code."""
    host = backend.removesuffix("-native")
    with tempfile.TemporaryDirectory() as directory:
        run_init(Path(directory), host if host in HOSTS else "claude")
        texts = (content.decode() for content in snapshot_files(Path(directory)).values())
        return next(text for text in texts if SKILL_COMMAND.search(text))


def advance_run(agent, output_flag):
    """Start the run, or submit the answers that have been saved, and return the last outcome."""
    outcome = None
    if not (run_ids := list_run_ids(agent.project)):
        options = ("--ask", "never", "--backend", agent.backend, "--stage-timeout", "1h")
        outcome = agent.call("requirements.md", *options, output_flag)
    else:
        for task in load_run(agent.project, run_ids[-1]).tasks:
            if task.status == "pending" and task.result_path.exists():
                outcome = agent.call("--submit", run_ids[-1], "--result", task.result_path, output_flag)
    while outcome and outcome.status == "RUNNING" and not outcome.handoff.get("tasks"):
        outcome = agent.call("--resume", output_flag)
    return outcome


@main.command("judge")
@output_directory_argument
@names_argument
@click.option("--outage-seconds", default=DEFAULT_OUTAGE_SECONDS, show_default=True, help="The length of each outage.")
def judge_documents(output_directory, names, outage_seconds):
    """Judge the project of each document NAME, or of all, under OUT. Exit with 1 unless every check ran and passed."""
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    problems = []
    for name in names or list_document_names():
        project = output_directory / name
        run_ids = list_run_ids(project)
        run = load_run(project, run_ids[-1]) if run_ids else None
        if run and run.status == "COMPLETED":
            judgement = judge_project(name, project, project.with_suffix(".application.log"), outage_seconds)
        else:
            judgement = Judgement(skip_reason="no run has completed")
        run_cells = [run.status, len(run.tasks), format_character_count(project, run)] if run else ["not shipped", 0, 0]
        print_row([name, *run_cells, *format_judgement(judgement)])
        problems += [f"{name}: FAILED {check}: {message}" for check, message in judgement.failures.items()]
        if judgement.skip_reason:
            problems.append(f"{name}: SKIPPED: {judgement.skip_reason}")
    for problem in problems:
        click.echo(f"\n{problem}")
    sys.exit(bool(problems))


def format_character_count(project, run):
    """Return the length of the briefs of `run`, plus that of the skill and the handoffs if `ship` logged them."""
    brief_length = sum(len(task.brief.read_text(encoding="utf-8")) for task in run.tasks)
    if not (log_file := project.with_suffix(".log")).exists():
        return f"{brief_length} (briefs only)"
    return str(brief_length + len(log_file.read_text(encoding="utf-8")))


def format_judgement(judgement):
    if judgement.skip_reason:
        return ["SKIPPED", "", ""]
    passed_count = len(judgement.passed_checks)
    ratio = f"{passed_count} of {passed_count + len(judgement.failures)}"
    return [ratio, ", ".join(judgement.failures), "yes" if judgement.failures else "no"]


def print_row(cells):
    click.echo(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
