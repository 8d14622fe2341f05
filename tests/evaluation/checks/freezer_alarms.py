"""The checks of `freezer-alarms.md`."""

from collections import Counter
from datetime import datetime

from tests.evaluation.servers.kafka import Kafka
from tests.evaluation.servers.smtp import UNKNOWN_RECIPIENT, SmtpServer, parse_mail
from tests.evaluation.suite import STARTUP_TIMEOUT_SECONDS, Suite, assert_equal, format_json

TOPIC = "freezer.temperatures"
UNDELIVERABLE_TOPIC = "freezer.undeliverable"
GROUP_ID = "freezer-alarms"
SENDER = "alarms@stores.example"
FALLBACK_RECIPIENT = "facilities@stores.example"
CONTACTS = ["ana@example.org", "ben@example.org"]
STORE = "Görlitz & Łużyce"


def format_reading(freezer_id, instant="2027-01-15T13:05:00Z", **fields):
    milliseconds = int(datetime.fromisoformat(instant).timestamp()) * 1000
    defaults = {"store": STORE, "measuredAt": milliseconds, "tenthsCelsius": -120, "contacts": CONTACTS}
    return format_json({"freezerId": freezer_id, **defaults, **fields})


class Checks(Suite):
    def start_servers(self):
        self.kafka = Kafka(self.stack, self.directory, [TOPIC, UNDELIVERABLE_TOPIC])
        self.relay = SmtpServer(self.stack)
        self.send_readings(["early"])
        return {"KAFKA_SERVERS": self.kafka.address, "SMTP_HOST": "127.0.0.1", "SMTP_PORT": self.relay.proxy.port}

    def restart_application(self):
        self.kafka.expire_group_members(GROUP_ID)
        super().restart_application()

    def send_readings(self, freezer_ids, **fields):
        for freezer_id in freezer_ids:
            self.kafka.send_record(TOPIC, freezer_id, format_reading(freezer_id, **fields))

    def list_freezer_ids(self):
        subjects = [str(parse_mail(envelope)["Subject"]) for envelope in self.relay.envelopes]
        return [subject.removeprefix("Freezer ").partition(" ")[0] for subject in subjects]

    def list_envelopes(self, freezer_id):
        return [self.relay.envelopes[index] for index, name in enumerate(self.list_freezer_ids()) if name == freezer_id]

    def list_recipients(self, freezer_id):
        return sorted(address for envelope in self.list_envelopes(freezer_id) for address in envelope.rcpt_tos)

    def count_undeliverable_records(self):
        return Counter((record.key, record.value) for record in self.kafka.list_records(UNDELIVERABLE_TOPIC))

    def request_mail(self, freezer_id, **fields):
        self.send_readings([freezer_id], **fields)
        self.wait_until_delivered(self.list_freezer_ids, [freezer_id])
        return parse_mail(self.list_envelopes(freezer_id)[0])

    def assert_no_mail(self, values, undeliverable_values):
        """Assert that `values` cause no mail, do not block their partition, and publish `undeliverable_values`."""
        expected = self.count_undeliverable_records()
        expected.update((b"F-1", value.encode()) for value in undeliverable_values)
        mail_count = len(self.relay.envelopes)
        for value in [*values, format_reading(f"after-{mail_count}")]:
            self.kafka.send_record(TOPIC, "F-1", value)
        self.assert_stable(lambda: self.list_freezer_ids()[mail_count:], [f"after-{mail_count}"], "mails")
        self.wait_until_equal(self.count_undeliverable_records, expected, UNDELIVERABLE_TOPIC)

    def check_existing_record_becomes_a_mail(self):
        self.wait_until_equal(self.list_freezer_ids, ["early"], "mails", STARTUP_TIMEOUT_SECONDS)
        assert_equal(bool(self.kafka.list_group_members(GROUP_ID)), True, f"{GROUP_ID} has members")
        envelope = self.relay.envelopes[0]
        assert_equal((envelope.mail_from, sorted(envelope.rcpt_tos)), (SENDER, CONTACTS), "the envelope")
        mail = parse_mail(envelope)
        addresses = sorted(address.addr_spec for address in mail["To"].addresses)
        assert_equal((mail["From"], addresses), (SENDER, CONTACTS), "From and To")
        assert_equal((mail.get_content_type(), mail.get_content_charset()), ("text/plain", "utf-8"), "Content-Type")

    def check_temperature_and_local_time(self):
        for tenths, temperature, instant, local_time in [
            (-149, "-14.9", "2027-01-15T13:05:00Z", "15.01.2027 at 14:05"),
            (-5, "-0.5", "2027-07-31T22:30:00Z", "01.08.2027 at 00:30"),
            (0, "0.0", "2027-03-28T01:00:00Z", "28.03.2027 at 03:00"),
            (40, "4.0", "2026-12-31T08:00:00Z", "31.12.2026 at 09:00"),
        ]:
            mail = self.request_mail(f"T{tenths}", instant=instant, tenthsCelsius=tenths)
            assert_equal(mail["Subject"], f"Freezer T{tenths} in {STORE}: {temperature} °C", "Subject")
            assert_equal(mail.get_content().strip(), f"Measured on {local_time}.", "body")

    def check_cold_readings_are_ignored(self):
        self.assert_no_mail([format_reading("cold", tenthsCelsius=tenths) for tenths in (-150, -151, -1000)], [])

    def check_alarm_without_contacts_goes_to_facilities(self):
        for freezer_id, contacts in [("absent", ...), ("null", None), ("empty", [])]:
            self.request_mail(freezer_id, contacts=contacts)
            assert_equal(self.list_recipients(freezer_id), [FALLBACK_RECIPIENT], f"recipients of {freezer_id}")

    def check_invalid_records_are_published_unchanged(self):
        values = [
            "Kühltruhe {",
            format_reading(...),
            *(format_reading("invalid", **{name: ...}) for name in ("store", "measuredAt", "tenthsCelsius")),
            format_reading("invalid", measuredAt="today"),
            *(format_reading("invalid", tenthsCelsius=value) for value in ("warm", -12.5)),
        ]
        self.assert_no_mail(values, values)

    def check_refused_recipients(self):
        records = self.count_undeliverable_records()
        self.send_readings(["partial"], contacts=[CONTACTS[0], UNKNOWN_RECIPIENT, CONTACTS[1]])
        self.assert_stable(lambda: self.list_recipients("partial"), CONTACTS, "recipients")
        assert_equal(self.count_undeliverable_records(), records, UNDELIVERABLE_TOPIC)
        values = [format_reading("refused", contacts=[UNKNOWN_RECIPIENT])]
        self.assert_no_mail(values, values)

    def check_relay_outage(self):
        records = self.count_undeliverable_records()
        freezer_ids = [f"outage-{index}" for index in range(6)]
        outage = self.relay.proxy.refuse_connections()
        self.assert_outage_recovery(outage, self.send_readings, self.list_freezer_ids, freezer_ids)
        self.assert_stable(lambda: [len(self.list_envelopes(name)) for name in freezer_ids], [1] * 6, "mail counts")
        assert_equal(self.count_undeliverable_records(), records, UNDELIVERABLE_TOPIC)

    def check_kill_loses_nothing(self):
        self.assert_no_loss_after_kill(self.relay.proxy, self.send_readings, self.list_freezer_ids, "kill-")
