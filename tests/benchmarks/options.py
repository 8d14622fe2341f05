"""The command-line options with which the benchmarks select their cases."""

import click

RUNTIMES = ("main", "spring-boot", "quarkus")


def add_selection_option(name, choices, description, default=None):
    """Add the repeatable option `--name`, whose parameter is `name` plus "s". Without it, all `choices` run."""
    choice_type = click.Choice(list(choices))
    return click.option(
        f"--{name}", f"{name}s", type=choice_type, multiple=True, default=default or list(choices), help=description
    )


def add_flows_option(default=(1, 10, 100)):
    return click.option(
        "--flows", "flow_counts", type=click.IntRange(1), multiple=True, default=default, help="The number of flows."
    )


def add_rounds_option(default):
    return click.option("--rounds", type=click.IntRange(1), default=default, help="The number of timed rounds.")
