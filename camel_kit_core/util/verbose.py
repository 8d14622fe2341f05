"""The `logging` handler behind `--verbose`."""

import contextlib
lazy import logging
lazy from collections.abc import Iterator

lazy from camel_kit_core.util.redaction import mask_environment_secrets, mask_secrets

_active_handlers: list[logging.Handler] = []


def is_verbose() -> bool:
    """Return whether this process prints debug messages, which `--verbose` switches on."""
    return bool(_active_handlers)


@contextlib.contextmanager
def log_to_stderr() -> Iterator[None]:
    """Print the messages of every logger whose name starts with `camel_kit` to stderr, with secrets masked."""
    root_logger, handler = logging.getLogger(), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("{asctime}.{msecs:03.0f} {name}: {message}", "%H:%M:%S", style="{"))
    handler.addFilter(_filter_record)
    previous_level = root_logger.level
    root_logger.setLevel(logging.DEBUG)
    root_logger.addHandler(handler)
    _active_handlers.append(handler)
    try:
        yield
    finally:
        _active_handlers.remove(handler)
        root_logger.removeHandler(handler)
        root_logger.setLevel(previous_level)


def _filter_record(record: logging.LogRecord) -> logging.LogRecord | bool:
    """Return a copy of `record` with its secrets masked, or False for a library's message below WARNING."""
    if not record.name.startswith("camel_kit") and record.levelno < logging.WARNING:
        return False
    message = mask_secrets(mask_environment_secrets(logging.Formatter().format(record)))  # includes a traceback
    return logging.makeLogRecord(vars(record) | {"msg": message, "args": None, "exc_info": None, "exc_text": None})
