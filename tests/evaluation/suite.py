"""The base class of one document's checks, and the assertions that they share."""

import json
import time
from decimal import Decimal
from xml.etree import ElementTree

from tests.evaluation.application import Application
from tests.evaluation.errors import CheckFailure

STARTUP_TIMEOUT_SECONDS = 60
DELIVERY_TIMEOUT_SECONDS = 20
RECOVERY_TIMEOUT_SECONDS = 30  # every document with an outage states this limit
QUIET_PERIOD_SECONDS = 1.5
STALL_SECONDS = 6  # longer than the interval of Kafka's automatic commit, and than the documents' poll interval
LOAD_SIZE = 60


def assert_equal(actual, expected, subject):
    if actual != expected:
        raise CheckFailure(f"{subject}: expected {expected!r:.400}, got {actual!r:.400}")


def assert_absent(value, text, subject):
    if value in text:
        raise CheckFailure(f"{subject} contains {value!r}")


def parse_json(text):
    """Parse the application's output `text`. Fractions become `Decimal`, so that they compare exactly."""
    try:
        return json.loads(text.decode() if isinstance(text, bytes) else text, parse_float=Decimal)
    except (TypeError, ValueError) as error:
        raise CheckFailure(f"expected UTF-8 JSON, got {text!r:.200}") from error


def canonicalize_xml(text):
    return ElementTree.canonicalize(text, strip_text=True)


def format_json(fields):
    """Return `fields` as JSON with unescaped non-ASCII text, without the fields whose value is `...`."""
    return json.dumps({name: value for name, value in fields.items() if value is not ...}, ensure_ascii=False)


class Suite:
    """Each method named `check_*` is a check. They run in definition order, on one application and one set of servers.

    `stack` stops the servers and the application.
    """

    def __init__(self, jar, directory, stack, outage_seconds):
        self.directory = directory
        self.stack = stack
        self.outage_seconds = outage_seconds
        self.application = Application(jar, self.start_servers(), directory)
        stack.callback(self.application.kill_process)

    def start_servers(self):
        """Start the servers, add the input that precedes the application's start, and return its variables."""
        raise NotImplementedError

    def list_checks(self):
        return [getattr(self, name) for name in vars(type(self)) if name.startswith("check_")]

    def wait_until_equal(self, get_actual, expected, subject, timeout_seconds=DELIVERY_TIMEOUT_SECONDS):
        deadline = time.monotonic() + timeout_seconds
        while (actual := get_actual()) != expected and time.monotonic() < deadline:
            self.application.assert_running()
            time.sleep(0.2)
        assert_equal(actual, expected, f"{subject} after {timeout_seconds} s")

    def wait_until_delivered(self, list_delivered, identifiers, timeout_seconds=DELIVERY_TIMEOUT_SECONDS):
        """Wait until `list_delivered()` contains all of `identifiers`."""

        def list_missing():
            return sorted(set(identifiers).difference(list_delivered()))

        self.wait_until_equal(list_missing, [], f"missing of {len(identifiers)}", timeout_seconds)

    def assert_stable(self, get_actual, expected, subject):
        """Wait for `expected`, and assert that no late or repeated output changes it."""
        self.wait_until_equal(get_actual, expected, subject)
        time.sleep(QUIET_PERIOD_SECONDS)
        assert_equal(get_actual(), expected, subject)

    def assert_outage_recovery(self, outage, send_input, list_delivered, identifiers):
        """Call `send_input(identifiers)` within the context manager `outage`, and expect all of them afterwards."""
        with outage:
            send_input(identifiers)
            time.sleep(self.outage_seconds)
        self.wait_until_delivered(list_delivered, identifiers, RECOVERY_TIMEOUT_SECONDS)

    def assert_no_loss_after_kill(self, proxy, send_input, list_delivered, prefix):
        """Kill the application under load, restart it, and expect every input to be delivered.

        `proxy` is in front of the destination, and discards all traffic for the last seconds before the kill. An input
        that was acknowledged before its delivery is therefore always lost, whatever the timing.
        """
        identifiers = [f"{prefix}{index:03}" for index in range(LOAD_SIZE)]
        first_half, second_half = identifiers[: LOAD_SIZE // 2], identifiers[LOAD_SIZE // 2 :]
        send_input(first_half)
        self.wait_until_equal(lambda: not set(first_half).isdisjoint(list_delivered()), True, "delivery has begun")
        with proxy.discard_traffic():
            send_input(second_half)
            time.sleep(STALL_SECONDS)
            self.application.kill_process()
        self.restart_application()
        self.wait_until_delivered(list_delivered, identifiers, STARTUP_TIMEOUT_SECONDS)

    def restart_application(self):
        self.application.start_process()
