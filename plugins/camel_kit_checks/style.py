"""The constitution's style rules block only the routes that a run writes. For all other routes they are advice."""

lazy from collections.abc import Iterable, Iterator

from camel_kit_checks.settings import RULE_SEVERITY
from camel_kit_routes.discovery import YAML_SUFFIXES
lazy from camel_kit_checks.problems import RuleViolation
lazy from camel_kit_checks.project import Project

# These apply to most routes of a project that does not follow the constitution, so one finding stands for all.
_SUMMARIZED_RULES = frozenset(
    {"route-sink", "route-length", "route-separation", "route-id-pattern", "route-id", "route-description"}
)
STYLE_RULES = _SUMMARIZED_RULES | {"literal-host", "literal-secret", "component-runtime"}


def relax_style_rules(violations: Iterable[RuleViolation], project: Project) -> Iterator[RuleViolation]:
    """Yield `violations`, with those of style rules as warnings unless a run wrote their file.

    A rule whose severity the settings of `project` give keeps it.
    """
    severities = project.context.settings.get_family(RULE_SEVERITY)
    relaxed_rules = {rule for rule in STYLE_RULES if severities.get(rule, "default") == "default"}
    repeated: dict[str, list[RuleViolation]] = {}
    for violation in violations:
        if (
            violation.rule not in relaxed_rules
            or violation.file in project.generated_files
            or _is_kept(violation, project)
        ):
            yield violation
        elif violation.rule in _SUMMARIZED_RULES:
            repeated.setdefault(violation.rule, []).append(violation)
        else:
            yield violation._replace(severity="warning")
    for group in repeated.values():
        first = min(group, key=lambda violation: (violation.file, violation.line))
        suffix = f" (and {len(group) - 1} more in this project)" if len(group) > 1 else ""
        yield first._replace(severity="warning", message=first.message + suffix)


def _is_kept(violation: RuleViolation, project: Project) -> bool:
    """Return whether `violation` is a secret in a YAML route, which `validate` keeps from being committed."""
    is_yaml = violation.file.suffix.lower() in YAML_SUFFIXES
    return violation.rule == "literal-secret" and is_yaml and not project.options.trusted
