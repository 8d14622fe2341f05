"""The settings that the core itself reads."""

import re
from pathlib import Path

from camel_kit_core.settings import (
    Setting,
    make_int_parser,
    parse_bool,
    parse_decimal,
    parse_duration,
    parse_list,
    parse_optional_path,
)


def parse_repository_path(text: str) -> Path | None:
    """Return the path of Maven's local repository. Maven runs the plugins in it, so no model may write there."""
    path = parse_optional_path(text)
    if path and re.search(r"/(?:\.camel-kit/runs|src/main)/", f"{path.resolve().as_posix()}/", re.IGNORECASE):
        raise ValueError(f"must be outside .camel-kit/runs and src/main, where a model's files go, not {text!r}")
    return path


HOSTS = Setting("hosts", parse_list, "", "The hosts that `init` was given. The first is the default backend.")
PARALLEL_WORKERS = Setting("workers.parallel", make_int_parser(1, 64), "8", "Tasks pending at one time.")
STAGE_TIMEOUT = Setting("stage.timeout", parse_duration, "10m", "Time for one task (`--stage-timeout`).")
HANDOFF_WAIT = Setting("handoff.wait", parse_duration, "90s", "How long a `--json` call waits for checks.")
MODEL_REVIEW = Setting(
    "review.model", parse_bool, "true", "Have a model review each flow after the controller's checks."
)
MUTATION_ENABLED = Setting(
    "mutation.enabled", parse_bool, "true", "Run the mutation check on the flows that a run writes."
)
MUTATION_TIME_LIMIT = Setting(
    "mutation.time", parse_duration, "60s", "Time after which a round of the mutation check starts no further mutant."
)
MUTATION_BUILD_LIMIT = Setting(
    "mutation.builds", make_int_parser(0, 10_000), "2", "Mutants in a round, if each needs a Maven or Gradle build."
)
EARLY_BASELINE = Setting(
    "baseline.early", parse_bool, "true", "Run the project's own tests in the background while the designer works."
)
EARLY_DOWNLOAD = Setting(
    "download.early", parse_bool, "true", "Download missing dependencies in the background while the designer works."
)
MAVEN_REPOSITORY = Setting("maven.repository", parse_repository_path, "", "Local repository (`--maven-repository`).")
PLAN_REVIEW_ROUNDS = Setting("plan.review.rounds", make_int_parser(0, 5), "0", "Rounds of critique before execution.")
VERIFIER_ENABLED = Setting(
    "verifier.enabled", parse_bool, "false", "Have a model verify the result against the requirements."
)
APPROVAL_REQUIRED = Setting("approval.required", parse_bool, "false", "Pause for approval before execution.")
EXECUTION_SLOTS = Setting(
    "execution.slots", make_int_parser(1, 64), "3", "Runs of one project that execute at one time."
)
RETAINED_RUN_COUNT = Setting(
    "runs.keep", make_int_parser(1, 10_000), "20", "Ended runs of one project that are retained."
)
BUDGET_COST = Setting("budget.cost", parse_decimal, "0", "US dollars after which a run stops; 0 for no limit.")
BUDGET_TOKENS = Setting(
    "budget.tokens", make_int_parser(0, 10**12), "0", "Tokens after which a run stops; 0 for no limit."
)

AGENT_ROLES = ("designer", "planner", "reviewer", "implementer", "verifier")
AGENT_BACKEND = Setting("agent.*.backend", str, "", "The backend for this role in a headless run.")
AGENT_MODEL = Setting("agent.*.model", str, "", "The model for this role in a headless run.")
AGENT_EFFORT = Setting("agent.*.effort", str, "", "The reasoning effort for this role in a headless run.")
AGENT_SETTINGS = tuple(
    family.get_member(role) for role in AGENT_ROLES for family in (AGENT_BACKEND, AGENT_MODEL, AGENT_EFFORT)
)

CORE_SETTINGS: tuple[Setting[object], ...] = (
    HOSTS,
    PARALLEL_WORKERS,
    STAGE_TIMEOUT,
    HANDOFF_WAIT,
    MODEL_REVIEW,
    MUTATION_ENABLED,
    MUTATION_TIME_LIMIT,
    MUTATION_BUILD_LIMIT,
    EARLY_BASELINE,
    EARLY_DOWNLOAD,
    MAVEN_REPOSITORY,
    PLAN_REVIEW_ROUNDS,
    VERIFIER_ENABLED,
    APPROVAL_REQUIRED,
    EXECUTION_SLOTS,
    RETAINED_RUN_COUNT,
    BUDGET_COST,
    BUDGET_TOKENS,
    *AGENT_SETTINGS,
)
