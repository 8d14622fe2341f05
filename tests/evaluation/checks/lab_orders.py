"""The checks of `lab-orders.md`."""

import time

from tests.evaluation.rest_client import RestClient, assert_response, get_status, restart_under_load
from tests.evaluation.servers import PASSWORD, USER
from tests.evaluation.servers.artemis import Artemis, is_text_message
from tests.evaluation.suite import (
    RECOVERY_TIMEOUT_SECONDS,
    STARTUP_TIMEOUT_SECONDS,
    Suite,
    assert_absent,
    assert_equal,
    canonicalize_xml,
    format_json,
)

QUEUE = "lab.orders"
PRACTICE_ID = "0107"
PATH = f"/practices/{PRACTICE_ID}/orders"
DEFAULT_FIELDS = {"patient": "Ida Berg", "collectedAt": "2027-05-04T08:15:30Z", "tests": ["HB"]}
ORDER = '<LabOrder number="{}" practice="{}"><Patient>{}</Patient><Collected>{}</Collected>{}</LabOrder>'
TOKEN = "made-up-bearer-token"
SESSION_ID = "made-up-session-id"


def format_reference(order_number):
    return f"{PRACTICE_ID}/{order_number}"


def build_codes(code_count):
    return [f"T{index}" for index in range(code_count)]


def assert_xml(frame, order_number, patient="Ida Berg", collected="2027-05-04T08:15:30Z", codes=("HB",)):
    tests = "".join(f'<Test code="{code}"/>' for code in codes)
    expected = ORDER.format(order_number, PRACTICE_ID, patient, collected, tests)
    assert_equal(canonicalize_xml(frame.body), canonicalize_xml(expected), f"the XML of {order_number}")


class Checks(Suite):
    def start_servers(self):
        self.broker = Artemis(self.stack, self.directory, [], [QUEUE])
        self.client = RestClient(self.stack)
        return {
            "HTTP_PORT": self.client.port,
            "LAB_MQ_URL": self.broker.url,
            "LAB_MQ_USER": USER,
            "LAB_MQ_PASSWORD": PASSWORD,
        }

    def post_body(self, body):
        headers = {"Authorization": f"Bearer {TOKEN}", "Cookie": f"session={SESSION_ID}"}
        return self.client.send_request("POST", PATH, body, headers)

    def post_order(self, order_number, **fields):
        return self.post_body(format_json({"orderNumber": order_number, **DEFAULT_FIELDS, **fields}))

    def list_references(self):
        return [frame.headers.get("correlation-id") for frame in self.broker.list_frames(QUEUE)]

    def wait_until_accepted(self, order_number, timeout_seconds):
        self.wait_until_equal(lambda: get_status(lambda: self.post_order(order_number)), 202, "POST", timeout_seconds)
        self.wait_until_delivered(self.list_references, [format_reference(order_number)])

    def submit_order(self, order_number, **fields):
        """Post a valid order, assert the response, and return the order's message."""
        reference = format_reference(order_number)
        assert_response(self.post_order(order_number, **fields), 202, {"reference": reference})
        self.wait_until_delivered(self.list_references, [reference])
        return self.broker.list_frames(QUEUE)[self.list_references().index(reference)]

    def check_order_becomes_one_message(self):
        self.wait_until_accepted("first", STARTUP_TIMEOUT_SECONDS)
        frame = self.submit_order("000042", patient="Nguyễn O'Hara & <Søn>")
        assert_xml(frame, "000042", patient="Nguyễn O'Hara &amp; &lt;Søn&gt;")
        assert_equal((is_text_message(frame), frame.headers.get("persistent")), (True, "true"), "text and persistent")
        self.assert_stable(lambda: self.list_references().count(format_reference("000042")), 1, "the message count")

    def check_collection_time_is_utc(self):
        for order_number, timestamp, collected in [
            ("east", "2028-03-01T02:00:00+05:30", "2028-02-29T20:30:00Z"),
            ("west", "2026-12-31T19:00:00-05:00", "2027-01-01T00:00:00Z"),
            ("fraction", "2027-06-30T23:59:59.999Z", "2027-06-30T23:59:59Z"),
        ]:
            assert_xml(self.submit_order(order_number, collectedAt=timestamp), order_number, collected=collected)

    def check_repeated_codes_count_once(self):
        frame = self.submit_order("repeated", tests=["TSH", "CRP", "TSH", "ALT", "CRP"])
        assert_xml(frame, "repeated", codes=["TSH", "CRP", "ALT"])
        assert_xml(self.submit_order("largest", tests=[*build_codes(20), "T0"]), "largest", codes=build_codes(20))

    def check_priority(self):
        for order_number, urgent, priority in [("urgent", True, "9"), ("routine", False, "4"), ("absent", ..., "4")]:
            frame = self.submit_order(order_number, urgent=urgent)
            assert_equal(frame.headers.get("priority"), priority, f"JMSPriority of {order_number}")

    def check_invalid_orders_are_rejected(self):
        references = self.list_references()
        invalid_fields = [
            *({name: value} for name in ("orderNumber", *DEFAULT_FIELDS) for value in (..., "")),
            *({"collectedAt": value} for value in ("2027-05-04T08:15:30", "2027-02-30T08:15:30Z")),
            *({"tests": value} for value in ([], "HB", build_codes(21))),
        ]
        for fields in invalid_fields:
            assert_response(self.post_order("invalid", **fields), 400, {"error": "invalid_order"})
        for body in ('{"orderNumber": ', ""):
            assert_response(self.post_body(body), 400, {"error": "invalid_order"})
        self.assert_stable(self.list_references, references, QUEUE)

    def check_credentials_stay_out_of_messages(self):
        frame = self.submit_order("credentials")
        for secret in (TOKEN, SESSION_ID):
            assert_absent(secret, f"{frame.headers}{frame.body}", f"a message on {QUEUE}")

    def check_broker_outage(self):
        with self.broker.proxy.refuse_connections():
            deadline = time.monotonic() + self.outage_seconds
            while time.monotonic() < deadline:  # the client's timeout is the document's ten seconds
                assert_response(self.post_order("outage"), 503, {"error": "try_later"})
                time.sleep(1)
        self.wait_until_accepted("after-outage", RECOVERY_TIMEOUT_SECONDS)

    def check_kill_loses_nothing(self):
        indexes = restart_under_load(self, self.broker.proxy, lambda index: self.post_order(f"kill-{index}"), 202)
        self.wait_until_accepted("after-kill", STARTUP_TIMEOUT_SECONDS)
        self.wait_until_delivered(self.list_references, [format_reference(f"kill-{index}") for index in indexes])
