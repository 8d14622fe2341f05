"""GreenMail's IMAP server."""

import imaplib
import re
from contextlib import contextmanager
from email.mime.text import MIMEText

from tests.evaluation.servers import PASSWORD, USER
from tests.evaluation.servers.java import build_java_command, start_server_process
from tests.support.servers import find_free_port

ARTIFACTS = ("com.icegreen:greenmail-standalone:2.1.13",)
DEFAULT_HEADERS = {"From": '"Meier, Anna" <Anna.Meier@Example.ORG>', "To": "support@example.org", "Subject": "Help"}


def build_mail(name, content=None, headers=None):
    """Return a mail with the Message-ID `<name@example.org>`. A header whose value is None is left out."""
    mail = MIMEText("It is broken.") if content is None else content
    for header, value in {"Message-ID": f"<{name}@example.org>", **DEFAULT_HEADERS, **(headers or {})}.items():
        if value is not None:
            mail[header] = value
    return mail


class ImapServer:
    def __init__(self, stack, directory):
        self.port = find_free_port()
        (directory := directory / "greenmail").mkdir()
        command = build_java_command(
            ARTIFACTS,
            "-Dgreenmail.imap.hostname=127.0.0.1",
            f"-Dgreenmail.imap.port={self.port}",
            f"-Dgreenmail.users={USER}:{PASSWORD}@example.org",
            "-Dgreenmail.startup.timeout=60000",
            "com.icegreen.greenmail.standalone.GreenMailStandaloneRunner",
        )
        start_server_process(stack, command, directory, self.port)
        self.mail_count = 0

    def build_variables(self, prefix):
        return {
            f"{prefix}_HOST": "127.0.0.1",
            f"{prefix}_PORT": self.port,
            f"{prefix}_USER": USER,
            f"{prefix}_PASSWORD": PASSWORD,
        }

    def add_mail(self, mail, flags=None):
        with self._open_session() as client:
            status, response = client.append("INBOX", flags, None, mail.as_bytes())
        assert status == "OK", response
        self.mail_count += 1

    def count_unread_mails(self):
        with self._open_session() as client:
            _, [response] = client.status("INBOX", "(UNSEEN)")
        return int(re.search(rb"UNSEEN (\d+)", response)[1])

    def count_undeleted_mails(self):
        with self._open_session() as client:
            client.select("INBOX", readonly=True)
            _, [numbers] = client.search(None, "UNDELETED")
        return len(numbers.split())

    @contextmanager
    def _open_session(self):
        """Each operation has its own session, because GreenMail closes an idle one."""
        with imaplib.IMAP4("127.0.0.1", self.port) as client:
            client.login(USER, PASSWORD)
            yield client
