"""Asks the user a run's questions on the terminal."""

import click

from camel_kit_core import hookimpl
from camel_kit_core.cli.ship_output import replace_control_characters
from camel_kit_core.models import Question, Reply


class TerminalPrompter:
    """The plugin that `ship` registers when stdin and stdout are a terminal."""

    @hookimpl
    def ask(self, question: Question) -> Reply | None:
        """Prompt for an answer to `question`. Return None if the user enters nothing."""
        click.echo(f"\n{replace_control_characters(question.text)}")
        for number, option in enumerate(question.options, 1):
            click.echo(f"  {number}. {replace_control_characters(option.label)}")
        choices = {str(number): option.id for number, option in enumerate(question.options, 1)}
        choices |= {option.id.casefold(): option.id for option in question.options}
        accepts_free_text = question.topic == "question"
        prompt = f"{'A number or your own words' if accepts_free_text else 'A number'} (Enter to decide later)"
        while user_input := click.prompt(prompt, default="", show_default=False).strip():
            if option_id := choices.get(user_input.casefold()):
                return Reply(option_id, click.prompt("What should change") if option_id == "revise" else "")
            if accepts_free_text:
                return Reply(text=user_input)
        return None
