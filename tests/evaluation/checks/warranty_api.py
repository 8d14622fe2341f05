"""The checks of `warranty-api.md`."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

from tests.evaluation.document_files import read_schema
from tests.evaluation.rest_client import RestClient, assert_response, get_status, restart_under_load
from tests.evaluation.servers.postgresql import PostgreSql
from tests.evaluation.suite import (
    RECOVERY_TIMEOUT_SECONDS,
    STARTUP_TIMEOUT_SECONDS,
    Suite,
    assert_equal,
    format_json,
    parse_json,
)

DEFAULT_FIELDS = {"customerName": "Siobhán O'Brien-Wałęsa", "purchaseDate": "2025-06-15", "price": 250}


class Checks(Suite):
    def start_servers(self):
        self.database = PostgreSql(self.stack, read_schema("warranty-api"))
        self.client = RestClient(self.stack)
        return {"HTTP_PORT": self.client.port, **self.database.build_variables("WARRANTY_DB")}

    def post_warranty(self, serial_number, **fields):
        body = format_json({"serialNumber": serial_number, **DEFAULT_FIELDS, **fields})
        return self.client.send_request("POST", "/warranties", body)

    def get_warranty(self, serial_number):
        return self.client.send_request("GET", f"/warranties/{serial_number}")

    def list_serial_numbers(self):
        return self.database.list_values("SELECT serial_number FROM warranty ORDER BY 1")

    def wait_until_available(self, timeout_seconds):
        self.wait_until_equal(lambda: get_status(lambda: self.get_warranty("none")), 404, "GET", timeout_seconds)

    def check_unknown_serial_number(self):
        self.wait_until_available(STARTUP_TIMEOUT_SECONDS)
        assert_response(self.get_warranty("O'Neill"), 404, {"error": "not_found"})

    def check_registration_and_lookup(self):
        for serial_number, purchase_date, price, expiry_date in [
            ("0042", "2025-06-15", "999.99", "2027-06-15"),
            ("WM-2", "2025-12-31", "1000.00", "2030-12-31"),
            ("WM-3", "2028-02-29", "0.01", "2030-02-28"),
            ("W" * 20, "2024-02-29", "1234567.89", "2029-02-28"),
        ]:
            fields = {**DEFAULT_FIELDS, "purchaseDate": purchase_date, "price": float(price)}
            expected = {**fields, "serialNumber": serial_number, "price": Decimal(price), "expiresOn": expiry_date}
            assert_response(self.post_warranty(serial_number, **fields), 201, expected)
            assert_response(self.get_warranty(serial_number), 200, expected)
            dates = [date.fromisoformat(text) for text in (purchase_date, expiry_date)]
            assert_equal(
                self.database.run_sql("SELECT * FROM warranty WHERE serial_number = :number", number=serial_number),
                [[serial_number, fields["customerName"], dates[0], Decimal(price), dates[1]]],
                "the row",
            )

    def check_longest_name_is_valid(self):
        assert_equal(self.post_warranty("long", customerName="é" * 100).status_code, 201, "status")

    def check_duplicate_changes_nothing(self):
        original = parse_json(self.post_warranty("twice").content)
        assert_response(self.post_warranty("twice", price=2000), 409, {"error": "already_registered"})
        assert_response(self.get_warranty("twice"), 200, original)

    def check_simultaneous_duplicates(self):
        with ThreadPoolExecutor(8) as executor:
            for index in range(5):
                responses = executor.map(self.post_warranty, [f"race-{index}"] * 8)
                assert_equal(sorted(response.status_code for response in responses), [201, *[409] * 7], "statuses")

    def check_invalid_requests(self):
        serial_numbers = self.list_serial_numbers()
        invalid_fields = [
            *({name: ...} for name in ("serialNumber", *DEFAULT_FIELDS)),
            *({"purchaseDate": value} for value in ("2025-02-30", "soon")),
            *({"price": value} for value in (0, -5, "free")),
            {"serialNumber": "W" * 21},
            {"customerName": "n" * 101},
        ]
        for fields in invalid_fields:
            assert_response(self.post_warranty("invalid", **fields), 400, {"error": "invalid_request"})
        for body in ('{"serialNumber": ', ""):
            assert_response(self.client.send_request("POST", "/warranties", body), 400, {"error": "invalid_request"})
        assert_equal(self.list_serial_numbers(), serial_numbers, "rows")

    def check_database_outage(self):
        with self.database.shut_down():
            deadline = time.monotonic() + self.outage_seconds
            while time.monotonic() < deadline:  # the client's timeout is the document's ten seconds
                assert_response(self.post_warranty("outage"), 503, {"error": "unavailable"})
                assert_response(self.get_warranty("0042"), 503, {"error": "unavailable"})
                time.sleep(1)
        self.wait_until_available(RECOVERY_TIMEOUT_SECONDS)
        assert_equal(self.post_warranty("after-outage").status_code, 201, "status")

    def check_kill_loses_nothing(self):
        accepted_indexes = restart_under_load(
            self, self.database.proxy, lambda index: self.post_warranty(f"kill-{index}"), 201
        )
        self.wait_until_available(STARTUP_TIMEOUT_SECONDS)
        self.wait_until_delivered(self.list_serial_numbers, [f"kill-{index}" for index in accepted_indexes])
        assert_equal(self.post_warranty(f"kill-{accepted_indexes[-1]}").status_code, 409, "a repeated registration")
