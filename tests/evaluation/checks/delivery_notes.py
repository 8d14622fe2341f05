"""The checks of `delivery-notes.md`."""

import hashlib
import time
from email.header import Header
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

from tests.evaluation.servers.imap import ImapServer, build_mail
from tests.evaluation.servers.sftp import SftpServer
from tests.evaluation.suite import RECOVERY_TIMEOUT_SECONDS, STARTUP_TIMEOUT_SECONDS, Suite, assert_equal

SUBDIRECTORIES = ["notes", "unassigned"]
SHIPMENT_NUMBER = "SH-00731902"
LARGEST_PDF_BYTES = 500_000


def build_pdf(name, byte_count=2000):
    """Return binary content that is unique to `name`, and that a charset or line-end conversion would change."""
    return b"%PDF-1.7\r\n\x00\xff\n" + hashlib.shake_128(name.encode()).digest(byte_count - 12)


def build_attachment(content, file_name="scan.pdf", subtype="pdf"):
    attachment = MIMEApplication(content, subtype)
    attachment.add_header("Content-Disposition", "attachment", filename=file_name)
    return attachment


def format_path(content, shipment_number=SHIPMENT_NUMBER):
    name = f"{hashlib.sha256(content).hexdigest()[:12]}.pdf"
    return f"notes/{shipment_number}_{name}" if shipment_number else f"unassigned/{name}"


class Checks(Suite):
    def start_servers(self):
        self.mailbox = ImapServer(self.stack, self.directory)
        self.sftp = SftpServer(self.stack, self.directory, SUBDIRECTORIES)
        self.add_mail([build_attachment(build_pdf("handled"))], flags=r"(\Seen)")
        self.add_notes(["early"])
        return self.mailbox.build_variables("IMAP") | self.sftp.build_variables("ARCHIVE_SFTP")

    def add_mail(self, attachments, subject=f"Delivery note {SHIPMENT_NUMBER}", flags=None):
        text = MIMEMultipart("alternative", None, [MIMEText("Signed."), MIMEText("<p>Signed.</p>", "html")])
        content = MIMEMultipart("mixed", None, [text, *attachments])
        self.mailbox.add_mail(build_mail(f"mail-{self.mailbox.mail_count}", content, {"Subject": subject}), flags)

    def add_notes(self, names):
        for name in names:
            self.add_mail([build_attachment(build_pdf(name))])

    def list_paths(self):
        paths = [f"{directory}/{name}" for directory in SUBDIRECTORIES for name in self.sftp.list_names(directory)]
        return [path for path in paths if path.endswith(".pdf")]

    def assert_uploaded(self, previous_paths, contents, **options):
        """Wait until all mails are read, and assert that the new files are exactly `contents`, a dictionary by path."""
        self.wait_until_equal(self.mailbox.count_unread_mails, 0, "unread mails", **options)
        assert_equal(sorted({*self.list_paths()}.difference(previous_paths)), sorted(contents), "new files")
        for path, content in contents.items():
            assert_equal((self.sftp.login_directory / path).read_bytes(), content, path)

    def check_only_unread_mail_is_uploaded(self):
        content = build_pdf("early")
        self.assert_uploaded([], {format_path(content): content}, timeout_seconds=STARTUP_TIMEOUT_SECONDS)

    def check_every_pdf_is_uploaded(self):
        paths = self.list_paths()
        pdfs = [*(build_pdf(f"page-{index}") for index in range(4)), build_pdf("largest", LARGEST_PDF_BYTES)]
        self.add_mail(
            [
                build_attachment(pdfs[0]),
                build_attachment(b"logo", "logo.png", "octet-stream"),
                build_attachment(pdfs[1]),
            ]
        )
        self.add_mail(
            [build_attachment(pdfs[2], "SCAN.PDF", "octet-stream"), build_attachment(pdfs[3], "Empfänger.pdf")]
        )
        self.add_mail([build_attachment(pdfs[4])])
        self.assert_uploaded(paths, {format_path(content): content for content in pdfs})

    def check_shipment_number_selects_the_path(self):
        paths, contents = self.list_paths(), {}
        for subject, shipment_number in [
            (Header("Доставка SH-00000017 подписана", "utf-8"), "SH-00000017"),
            ("Re: (SH-22222222), SH-11111111", "SH-22222222"),
            ("SH-123456789 corrected to SH-33333333", "SH-33333333"),
            ("SH-123456789", None),
            ("SH-1234567", None),
            (None, None),
        ]:
            content = build_pdf(f"subject-{len(contents)}")
            contents[format_path(content, shipment_number)] = content
            self.add_mail([build_attachment(content)], subject)
        self.assert_uploaded(paths, contents)

    def check_duplicates_and_mails_without_a_pdf(self):
        paths, content = self.list_paths(), build_pdf("twice")
        self.mailbox.add_mail(build_mail("text-only", headers={"Subject": SHIPMENT_NUMBER}))
        self.add_mail([build_attachment(b"PK", "scan.pdf.zip", "zip")])
        self.add_notes(["twice", "twice"])
        self.assert_uploaded(paths, {format_path(content): content})

    def check_server_outage(self):
        paths, names = self.list_paths(), ["outage-1", "outage-2", "outage-3"]
        with self.sftp.proxy.refuse_connections():
            self.add_notes(names)
            time.sleep(self.outage_seconds)
            assert_equal(self.mailbox.count_unread_mails(), len(names), "unread mails during the outage")
        contents = {format_path(content): content for content in map(build_pdf, names)}
        self.wait_until_delivered(self.list_paths, contents, RECOVERY_TIMEOUT_SECONDS)
        self.assert_uploaded(paths, contents)

    def check_kill_loses_nothing(self):
        paths, names_by_path = self.list_paths(), {}

        def add_notes(names):
            names_by_path.update({format_path(build_pdf(name)): name for name in names})
            self.add_notes(names)

        def list_uploaded_names():
            return [names_by_path.get(path) for path in self.list_paths()]

        self.assert_no_loss_after_kill(self.sftp.proxy, add_notes, list_uploaded_names, "kill-")
        self.assert_uploaded(paths, {path: build_pdf(name) for path, name in names_by_path.items()})

    def check_files_are_written_under_a_temporary_name(self):
        assert_equal({name.endswith(".pdf") for name in self.sftp.written_names}, {False}, "written as *.pdf")

    def check_no_mail_is_deleted(self):
        assert_equal(self.mailbox.count_undeleted_mails(), self.mailbox.mail_count, "mails in INBOX")
