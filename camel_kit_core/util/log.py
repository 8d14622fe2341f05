"""Debug logging that costs nothing at start-up."""

import sys
lazy import logging


def log_debug(logger_name: str, message: str, *arguments: object) -> None:
    """Log `message % arguments` at DEBUG level to the logger `logger_name`, usually the caller's `__name__`.

    Importing `logging` would slow down every command. If nothing has imported it, no handler can exist.
    """
    if "logging" in sys.modules:
        logging.getLogger(logger_name).debug(message, *arguments, stacklevel=2)
