"""The checks of `invoice-export.md`."""

import time
from xml.etree import ElementTree

from tests.evaluation.document_files import read_schema
from tests.evaluation.errors import CheckFailure
from tests.evaluation.servers.postgresql import PostgreSql
from tests.evaluation.servers.sftp import SftpServer
from tests.evaluation.suite import (
    RECOVERY_TIMEOUT_SECONDS,
    STARTUP_TIMEOUT_SECONDS,
    Suite,
    assert_equal,
    canonicalize_xml,
)

INSERT = """INSERT INTO invoice_outbox
SELECT coalesce(max(id), 0) + 1, :number, :debtor, :cents, :currency, '2027-01-31', :status FROM invoice_outbox"""
INVOICE = """<Invoice number="{}"><Debtor>{}</Debtor><Amount currency="{}">{}</Amount>
<DueDate>2027-01-31</DueDate></Invoice>"""


class Checks(Suite):
    def start_servers(self):
        self.database = PostgreSql(self.stack, read_schema("invoice-export"))
        self.sftp = SftpServer(self.stack, self.directory, ["upload"])
        return self.database.build_variables("ERP_DB") | self.sftp.build_variables("BANK_SFTP")

    def insert_invoice(self, number, **columns):
        defaults = {"debtor": "Acme", "cents": 100, "currency": "EUR", "status": "NEW"}
        self.database.run_sql(INSERT, number=number, **defaults | columns)

    def insert_invoices(self, numbers):
        for number in numbers:
            self.insert_invoice(number)

    def list_uploaded_numbers(self):
        return [name.removesuffix(".xml") for name in self.sftp.list_names("upload") if name.endswith(".xml")]

    def list_exported_numbers(self):
        return self.database.list_values("""SELECT invoice_number FROM invoice_outbox
            WHERE status = 'EXPORTED' AND exported_at BETWEEN now() - interval '5 minutes' AND now()""")

    def list_states(self, prefix):
        query = "SELECT status, exported_at FROM invoice_outbox WHERE invoice_number LIKE :pattern ORDER BY id"
        return self.database.run_sql(query, pattern=f"{prefix}%")

    def assert_file(self, name, number, debtor="Acme", currency="EUR", amount="1.00"):
        try:
            content = (self.sftp.login_directory / "upload" / f"{name}.xml").read_bytes()
            ElementTree.fromstring(content)  # fails if the declared encoding is wrong
            actual = canonicalize_xml(content.decode())
        except (OSError, ValueError, ElementTree.ParseError) as error:
            raise CheckFailure(f"{name}.xml is not a UTF-8 XML file: {error}") from error
        assert_equal(actual, canonicalize_xml(INVOICE.format(number, debtor, currency, amount)), f"{name}.xml")

    def check_invoice_is_exported(self):
        self.insert_invoice("2027/01/7", debtor="Bjørn & Dvořák <s.r.o.>", cents=125050, currency="CHF")
        self.wait_until_delivered(self.list_exported_numbers, ["2027/01/7"], STARTUP_TIMEOUT_SECONDS)
        assert_equal(self.sftp.list_names("upload"), ["2027_01_7.xml"], "upload")
        self.assert_file("2027_01_7", "2027/01/7", "Bjørn &amp; Dvořák &lt;s.r.o.&gt;", "CHF", "1250.50")

    def check_amount_format(self):
        amounts = {"1": "0.01", "700": "7.00", "5000000000": "50000000.00", "4999999999": "49999999.99"}
        for cents in amounts:
            self.insert_invoice(cents, cents=int(cents))
        self.wait_until_delivered(self.list_exported_numbers, amounts)
        for cents, amount in amounts.items():
            self.assert_file(cents, cents, amount=amount)

    def check_other_rows_get_no_file(self):
        names = self.sftp.list_names("upload")
        for index, columns in enumerate([{"status": "DRAFT"}, {"cents": 0}, {"cents": -100}, {"currency": "USD"}]):
            self.insert_invoice(f"other-{index}", **columns)
        self.assert_stable(lambda: self.list_states("other-"), [["DRAFT", None], *[["SKIPPED", None]] * 3], "rows")
        assert_equal(self.sftp.list_names("upload"), names, "upload")

    def check_month_end_volume(self):
        numbers = [f"volume-{index}" for index in range(200)]
        self.insert_invoices(numbers)
        self.wait_until_delivered(self.list_exported_numbers, numbers, 60)
        for number in numbers:
            self.assert_file(number, number)

    def check_server_outage(self):
        numbers = ["outage-1", "outage-2", "outage-3"]
        with self.sftp.proxy.refuse_connections():
            self.insert_invoices(numbers)
            time.sleep(self.outage_seconds)
            assert_equal(self.list_states("outage-"), [["NEW", None]] * 3, "rows during the outage")
        self.wait_until_delivered(self.list_exported_numbers, numbers, RECOVERY_TIMEOUT_SECONDS)
        for number in numbers:
            self.assert_file(number, number)

    def check_kill_loses_nothing(self):
        self.assert_no_loss_after_kill(self.sftp.proxy, self.insert_invoices, self.list_uploaded_numbers, "kill-")
        numbers = [number for number in self.list_uploaded_numbers() if number.startswith("kill-")]
        self.wait_until_delivered(self.list_exported_numbers, numbers)
        for number in numbers:
            self.assert_file(number, number)

    def check_files_are_written_under_a_temporary_name(self):
        assert_equal({name.endswith(".xml") for name in self.sftp.written_names}, {False}, "written as *.xml")
