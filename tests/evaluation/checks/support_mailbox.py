"""The checks of `support-mailbox.md`."""

import time
from email.header import Header
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

from tests.evaluation.document_files import read_schema
from tests.evaluation.servers.imap import ImapServer, build_mail
from tests.evaluation.servers.postgresql import PostgreSql
from tests.evaluation.suite import RECOVERY_TIMEOUT_SECONDS, STARTUP_TIMEOUT_SECONDS, Suite, assert_equal


class Checks(Suite):
    def start_servers(self):
        self.database = PostgreSql(self.stack, read_schema("support-mailbox"))
        self.mailbox = ImapServer(self.stack, self.directory)
        self.mailbox.add_mail(build_mail("handled"), r"(\Seen)")
        self.add_mails(["early"])
        return self.mailbox.build_variables("IMAP") | self.database.build_variables("HELPDESK_DB")

    def add_mails(self, names):
        for name in names:
            self.mailbox.add_mail(build_mail(name))

    def list_names(self):
        message_ids = self.database.list_values("SELECT message_id FROM ticket ORDER BY 1")
        return [message_id.removeprefix("<").removesuffix("@example.org>") for message_id in message_ids]

    def assert_columns(self, name, **expected):
        query = f"SELECT {', '.join(expected)} FROM ticket WHERE message_id = :message_id"

        def list_rows():
            rows = self.database.run_sql(query, message_id=f"<{name}@example.org>")
            return [[value.replace("\r\n", "\n").rstrip("\n") for value in row] for row in rows]

        self.wait_until_equal(list_rows, [[*expected.values()]], f"{', '.join(expected)} of {name}")

    def wait_until_all_are_read(self):
        self.wait_until_equal(self.mailbox.count_unread_mails, 0, "unread mails")

    def check_only_unread_mail_becomes_a_ticket(self):
        self.wait_until_equal(self.list_names, ["early"], "tickets", STARTUP_TIMEOUT_SECONDS)
        self.assert_columns(
            "early", sender="anna.meier@example.org", subject="Help", body="It is broken.", priority="NORMAL"
        )
        self.wait_until_all_are_read()

    def check_charsets(self):
        texts = {"utf-8": "Принтер 壊れた, it's dead", "iso-8859-1": "Größe für l'été"}
        for charset, text in texts.items():
            content = MIMEText(f"{text}\nLine 2", "plain", charset)
            self.mailbox.add_mail(build_mail(charset, content, {"Subject": Header(text, charset)}))
        for charset, text in texts.items():
            self.assert_columns(charset, subject=text, body=f"{text}\nLine 2")

    def check_subject_and_priority(self):
        cases = {
            "long": (Header("ü" * 81 + " DRINGEND", "utf-8"), "ü" * 80, "HIGH"),
            "mixed-case": ("Needed UrGently", "Needed UrGently", "HIGH"),
            "absent": (None, "(no subject)", "NORMAL"),
            "empty": ("", "(no subject)", "NORMAL"),
        }
        for name, (header, _, _) in cases.items():
            self.mailbox.add_mail(build_mail(name, headers={"Subject": header}))
        for name, (_, subject, priority) in cases.items():
            self.assert_columns(name, subject=subject, priority=priority)

    def check_multipart_mail(self):
        attachment = MIMEApplication(b"%PDF\x00\xff", "pdf")
        attachment.add_header("Content-Disposition", "attachment", filename="scan.pdf")
        parts = [MIMEText("Schöne Grüße", "plain", "iso-8859-1"), MIMEText("<p>Other text</p>", "html")]
        content = MIMEMultipart("mixed", None, [MIMEMultipart("alternative", None, parts), attachment])
        self.mailbox.add_mail(build_mail("multipart", content))
        self.assert_columns("multipart", body="Schöne Grüße")

    def check_duplicates_and_automatic_replies(self):
        expected_names = sorted([*self.list_names(), "twice", "no"])
        self.add_mails(["twice", "twice"])
        for value in ("auto-replied", "auto-generated", "no"):
            self.mailbox.add_mail(build_mail(value, headers={"Auto-Submitted": value}))
        self.wait_until_all_are_read()
        assert_equal(sorted(self.list_names()), expected_names, "tickets")

    def check_weekend_volume(self):
        names = [f"volume-{index}" for index in range(100)]
        self.add_mails(names)
        self.wait_until_delivered(self.list_names, names, 60)
        self.wait_until_all_are_read()

    def check_database_outage(self):
        names = ["outage-1", "outage-2", "outage-3"]
        with self.database.shut_down():
            self.add_mails(names)
            time.sleep(self.outage_seconds)
            assert_equal(self.mailbox.count_unread_mails(), len(names), "unread mails during the outage")
        self.wait_until_delivered(self.list_names, names, RECOVERY_TIMEOUT_SECONDS)

    def check_kill_loses_nothing(self):
        self.assert_no_loss_after_kill(self.database.proxy, self.add_mails, self.list_names, "kill-")
        self.wait_until_all_are_read()

    def check_no_mail_is_deleted(self):
        assert_equal(self.mailbox.count_undeleted_mails(), self.mailbox.mail_count, "mails in INBOX")
