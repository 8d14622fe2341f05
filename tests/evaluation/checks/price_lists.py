"""The checks of `price-lists.md`."""

import time
from datetime import date
from decimal import Decimal

from tests.evaluation.document_files import read_schema
from tests.evaluation.servers.postgresql import PostgreSql
from tests.evaluation.servers.sftp import SftpServer
from tests.evaluation.suite import LOAD_SIZE, RECOVERY_TIMEOUT_SECONDS, STARTUP_TIMEOUT_SECONDS, Suite, assert_equal

VALID_FROM = date(2027, 4, 3)
DEFAULT_TEXT = "A;1,00;03.04.2027\nB;2,00;03.04.2027\n"
DEFAULT_ROWS = [["A", 1, VALID_FROM], ["B", 2, VALID_FROM]]
UNRELATED_NAMES = ["notes.txt", "stalled.csv.part"]
LARGEST_LINE_COUNT = 5000


class Checks(Suite):
    def start_servers(self):
        self.database = PostgreSql(self.stack, read_schema("price-lists"))
        self.sftp = SftpServer(self.stack, self.directory, ["prices", "loaded", "rejected"])
        for name in UNRELATED_NAMES:
            (self.sftp.login_directory / "prices" / name).write_bytes(DEFAULT_TEXT.encode())
        return self.database.build_variables("PURCHASING_DB") | self.sftp.build_variables("PORTAL_SFTP")

    def upload_lists(self, suppliers, text=DEFAULT_TEXT):
        for supplier in suppliers:
            path = self.sftp.login_directory / "prices" / f"{supplier}.csv.part"
            path.write_bytes(text.encode())
            path.replace(path.with_suffix(""))

    def insert_old_row(self, supplier):
        """Give `supplier` an existing list, and return its rows."""
        self.database.run_sql(
            "INSERT INTO supplier_price VALUES (:supplier, 'OLD', 9, '2020-01-01')", supplier=supplier
        )
        return self.list_rows(supplier)

    def list_rows(self, supplier):
        query = "SELECT article, price, valid_from FROM supplier_price WHERE supplier = :supplier ORDER BY article"
        return self.database.run_sql(query, supplier=supplier)

    def list_suppliers(self):
        return self.database.list_values("SELECT DISTINCT supplier FROM supplier_price")

    def wait_until_moved(self, suppliers, subdirectory="loaded", **options):
        def list_moved_suppliers():
            pending_names = self.sftp.list_names("prices")
            names = {*self.sftp.list_names(subdirectory)}.difference(pending_names)
            return [supplier for supplier in suppliers if f"{supplier}.csv" in names]

        self.wait_until_delivered(list_moved_suppliers, suppliers, **options)

    def assert_default_lists_loaded(self, suppliers, **options):
        self.wait_until_moved(suppliers, **options)
        for supplier in suppliers:
            assert_equal(self.list_rows(supplier), DEFAULT_ROWS, f"rows of {supplier}")

    def check_values_are_stored_exactly(self):
        lines = ["\ufeff000815;1.249,50;03.04.2027", f"{'Ü' * 12};0,01;29.02.2028", "", "O'R-1;1234567,89;31.12.2027"]
        self.upload_lists(["excel"], "".join(f"{line}\r\n" for line in lines))
        self.upload_lists(["plain"], "1e3;1.000.000,00;03.04.2027")
        self.wait_until_moved(["excel", "plain"], timeout_seconds=STARTUP_TIMEOUT_SECONDS)
        expected_rows = [
            ["000815", Decimal("1249.50"), VALID_FROM],
            ["O'R-1", Decimal("1234567.89"), date(2027, 12, 31)],
            ["Ü" * 12, Decimal("0.01"), date(2028, 2, 29)],
        ]
        assert_equal(self.list_rows("excel"), expected_rows, "rows of excel")
        assert_equal(self.list_rows("plain"), [["1e3", 1000000, VALID_FROM]], "rows of plain")

    def check_second_file_replaces_the_list(self):
        other_rows = self.insert_old_row("other")
        self.upload_lists(["weekly"])
        self.assert_default_lists_loaded(["weekly"])
        text = "B;7,00;01.01.2027\nC;3,00;03.04.2027\nB;5,00;03.04.2027\n"
        self.upload_lists(["weekly"], text)
        self.wait_until_moved(["weekly"])
        assert_equal(self.list_rows("weekly"), [["B", 5, VALID_FROM], ["C", 3, VALID_FROM]], "rows of weekly")
        assert_equal(self.list_rows("other"), other_rows, "rows of another supplier")
        assert_equal((self.sftp.login_directory / "loaded" / "weekly.csv").read_bytes(), text.encode(), "weekly.csv")

    def check_invalid_files_change_no_row(self):
        invalid_lines = {
            "two-fields": "C;1,00",
            "four-fields": "C;1,00;03.04.2027;EUR",
            "no-article": ";1,00;03.04.2027",
            "long-article": f"{'C' * 13};1,00;03.04.2027",
            "zero-price": "C;0,00;03.04.2027",
            "negative-price": "C;-1,00;03.04.2027",
            "text-price": "C;auf Anfrage;03.04.2027",
            "invalid-date": "C;1,00;30.02.2027",
        }
        texts = {supplier: f"{DEFAULT_TEXT}{line}\n" for supplier, line in invalid_lines.items()}
        texts |= {"empty": "", "empty-lines": "\r\n\r\n"}
        old_rows = {supplier: self.insert_old_row(supplier) for supplier in texts}
        for supplier, text in texts.items():
            self.upload_lists([supplier], text)
        self.wait_until_moved(texts, "rejected")
        for supplier, rows in old_rows.items():
            assert_equal(self.list_rows(supplier), rows, f"rows of {supplier}")

    def check_largest_list_is_replaced_atomically(self):
        row_counts = {len(self.insert_old_row("large"))}

        def count_rows():
            [row_count] = self.database.list_values("SELECT count(*) FROM supplier_price WHERE supplier = 'large'")
            row_counts.add(row_count)
            return row_count

        self.upload_lists(["large"], "".join(f"{index};1,00;03.04.2027\n" for index in range(LARGEST_LINE_COUNT)))
        self.wait_until_equal(count_rows, LARGEST_LINE_COUNT, "the row count", 30)
        assert_equal(sorted(row_counts), [1, LARGEST_LINE_COUNT], "the row counts that a reader saw")
        self.wait_until_moved(["large"])

    def check_database_outage(self):
        suppliers = ["outage-1", "outage-2", "outage-3"]
        with self.database.shut_down():
            self.upload_lists(suppliers)
            time.sleep(self.outage_seconds)
            missing_names = {f"{supplier}.csv" for supplier in suppliers}.difference(self.sftp.list_names("prices"))
            assert_equal(sorted(missing_names), [], "files that left prices during the outage")
        self.wait_until_delivered(self.list_suppliers, suppliers, RECOVERY_TIMEOUT_SECONDS)
        self.assert_default_lists_loaded(suppliers)

    def check_kill_loses_nothing(self):
        self.assert_no_loss_after_kill(self.database.proxy, self.upload_lists, self.list_suppliers, "kill-")
        self.assert_default_lists_loaded([f"kill-{index:03}" for index in range(LOAD_SIZE)])

    def check_unrelated_files_are_not_read(self):
        assert_equal(
            [name for name in self.sftp.list_names("prices") if name in UNRELATED_NAMES], UNRELATED_NAMES, "prices"
        )
        suppliers = [supplier for supplier in self.list_suppliers() if supplier.startswith(("notes", "stalled"))]
        assert_equal(suppliers, [], "suppliers from unrelated files")
