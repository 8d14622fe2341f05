"""The retry settings of the headless backends."""

from camel_kit_core.api import Setting, make_int_parser, parse_duration

RETRIES = Setting(
    "headless.retries", make_int_parser(0, 20), "5", "Retries of a task after a rate limit or an overload."
)
BACKOFF = Setting(
    "headless.backoff", parse_duration, "2s", "The delay before the first retry; it doubles, up to a minute."
)
