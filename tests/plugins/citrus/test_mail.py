"""Mail endpoints run Camel's real component against real SMTP, IMAP and POP3 servers."""

import socket

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

SECRET = 'properties: {mail.password: "{{env:MAIL_PASSWORD}}", mail.old: "{{env:OLD_PASSWORD}}"}'
LOGIN = "username=shop&password=RAW({{mail.password}})"
UTF_8 = "contentType=text/plain;charset=UTF-8"


def build_design(source, sink, examples, steps=""):
    """Return a design whose one flow runs `steps` on each message of `source`, and sends it to `sink`."""
    flow = f'from: "{source}"\nto: {{out: "{sink}"}}\nsteps: [{steps}{{to: {{uri: "{sink}"}}}}]\nexamples: {examples}'
    return build_design_text(flow, project=SECRET)


def test_mail_sink_is_judged_by_envelope_and_decoded_content(harness):
    examples = """
      - name: sent
        given: {body: "Grüße, 5 €"}
        expect:
          out:
            body: "Grüße, 5 €"
            headers:
              To: b@example.com,a@example.com
              Bcc: audit@example.com
              Cc: "@absent@"
              From: shop@example.com
              Return-Path: bounces@example.com
              Subject: Bestellung für Sie
              Content-Type: text/plain
    """
    sink = (
        f"smtps://mail.example?{LOGIN}&to=a@example.com,b@example.com&bcc=audit@example.com&from=shop@example.com"
        f"&mail.smtps.from=bounces@example.com&subject=Bestellung für Sie&{UTF_8}"
    )
    design = build_design("direct:in", sink, examples)
    assert harness.get_failures(design) == {}
    assert "header Bcc is missing" in harness.get_failure_message(design, "&bcc=audit@example.com", "")
    assert "header To is 'a@example.com'" in harness.get_failure_message(design, ",b@example.com", "")
    assert "has no charset" in harness.get_failure_message(design, f"&{UTF_8}", "")
    assert "rejects the login" in harness.get_failure_message(design, "mail.password", "mail.old")


def test_mail_sink_fails_without_recipient(harness):
    design = build_design("direct:in", "smtp://mail.example", "[{name: sent, given: {body: a}, expect: {out: {}}}]")
    assert "does not have any recipients" in harness.get_failures(design)["sent"]


def test_mail_sink_records_failed_attempt_and_avoids_real_host(harness):
    examples = """
      - name: refused
        given: {body: a}
        replies: {out: {error: connection reset}}
        expect: {out: {body: a, headers: {Subject: Report}}, error: true}
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        proxy = f"mail.smtp.proxy.host=127.0.0.1&mail.smtp.proxy.port={port}&mail.smtp.starttls.required=true"
        sink = f"smtp://127.0.0.1:{port}?to=ops&from=shop&subject=Report&{proxy}"
        assert harness.get_failures(build_design("direct:in", sink, examples)) == {}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_generated_handlers_select_failures_by_smtp_status(harness):
    flow = """
    from: direct:in
    to: {out: &mail "smtp://mail.example?to=a@example.com", dead: "kafka:dead"}
    steps: [{setBody: {constant: b}}, {to: {uri: *mail}}]
    onError:
      - {smtpStatus: 451, retries: 5}
      - {retries: unlimited}
      - {smtpStatus: 5xx, deadLetter: dead}
      - {smtpStatus: 552}
    examples:
      - name: permanent after temporary
        given: {body: a}
        replies: {out: [{status: 451}, {error: connection reset}, {status: 550}]}
        expect: {out: {body: b, times: 3}, dead: {body: a}}
      - name: exact status
        given: {body: a}
        replies: {out: {status: 552}}
        expect: {out: {body: b}, error: {type: jakarta.mail.SendFailedException}}
      - name: accepted after temporary
        given: {body: a}
        replies: {out: [{status: 450}, {}]}
        expect: {out: {body: b, times: 2}}
    """
    assert harness.get_failures(build_design_text(flow)) == {}


def test_attachments_pass_from_mailbox_to_mail_sink(harness):
    examples = """
      - name: forwarded
        given:
          body: See the files
          attachments: [{file: a.pdf, bodyBase64: JVBERi0xLjcKJeLjz9MK}, {file: b.json, body: {id: 1}}]
        expect:
          out:
            body: See the files
            attachments: [{file: b.json, body: {id: 1.0}}, {file: a.pdf, bodyBase64: JVBERi0xLjcKJeLjz9MK}]
    """
    steps = '{removeHeaders: {pattern: "*"}}, {setBody: {constant: See the files}}, '
    design = build_design(f"imap://mail.example?{LOGIN}", "smtp://mail.example?to=ops@example.com", examples, steps)
    assert harness.get_failures(design) == {}
    assert "in the attachment b.json" in harness.get_failures(design.replace("{id: 1}", "{id: 2}"))["forwarded"]
    failure = harness.get_failure_message(design, LOGIN, f"{LOGIN}&mapMailMessage=false")
    assert "its attachments are [], not [b.json, a.pdf]" in failure


@pytest.mark.parametrize(
    ("source", "option", "replacement"),
    [
        (f"imaps://mail.example?{LOGIN}&folderName=Orders&unseen=true", "unseen=true", "unseen=false"),
        (f"pop3://mail.example?{LOGIN}&delete=true", "delete=true", "delete=false"),
    ],
)
def test_mail_source_reads_mail_once_over_restart(harness, source, option, replacement):
    examples = """
      - name: read once
        given: [{body: Grüße, headers: {Subject: Für Sie, From: a@example.com}}, {restart: true}, {wait: 30s}]
        expect: {out: {body: Grüße, headers: {Subject: Für Sie, From: a@example.com}}}
    """
    design = build_design(f"{source}&mimeDecodeHeaders=true", "direct:out", examples)
    assert harness.get_failures(design) == {}
    assert "out has 2 messages instead of 1" in harness.get_failure_message(design, option, replacement)


def test_imap_source_reads_failed_mail_again_unless_it_is_marked_seen(harness):
    examples = """
      - name: retried
        given: [{body: a}, {restart: true}, {wait: 5m}]
        replies: {out: [{error: down}, {}]}
        expect: {out: {body: a, times: 2}, error: true}
    """
    design = build_design(f"imap://mail.example?{LOGIN}&peek=true", "direct:out", examples)
    assert harness.get_failures(design) == {}
    assert "out has 1 message instead of 2" in harness.get_failure_message(design, "peek=true", "peek=false")


def test_poll_enrich_reads_mailbox(harness):
    flow = """
    from: direct:in
    to: {inbox: "imap://mail.example", out: "direct:out"}
    steps: [{pollEnrich: {constant: "imap://mail.example", timeout: 60000}}, {to: {uri: "direct:out"}}]
    examples:
      - name: found once
        given: [{body: a}, {body: b}]
        replies: {inbox: [{body: hello, headers: {Subject: Hi}}, {}]}
        expect: {inbox: {times: 2}, out: [{body: hello, headers: {Subject: Hi}}, {body: ""}]}
    """
    assert harness.get_failures(build_design_text(flow)) == {}


PARTIAL_FLOW = """
from: direct:in
to:
  out: &mail "smtp://mail.example?to=a@example.com,b@example.com&bcc=c@example.com&mail.smtp.sendpartial=true"
  next: "kafka:next"
  dead: "kafka:dead"
steps: [{setBody: {constant: b}}, {to: {uri: *mail}}, {to: {uri: "kafka:next"}}]
onError: [{smtpStatus: 5xx, deadLetter: dead}, {retries: unlimited}]
examples:
  - name: one rejected
    given: {body: a}
    replies: {out: {status: 550, headers: {To: a@example.com}}}
    expect: {out: {body: b, headers: {Envelope-To: "c@example.com, b@example.com"}}, next: {body: b}}
  - name: all rejected
    given: {body: a}
    replies: {out: {status: 550, headers: {To: "a@example.com, b@example.com", Bcc: c@example.com}}}
    expect: {out: {headers: {Envelope-To: "@absent@"}}, dead: {body: a}}
  - name: temporary rejection is retried
    given: {body: a}
    replies:
      out: [{error: down}, {status: 451, headers: {To: b@example.com}}, {status: 552, headers: {To: a@example.com}}]
    expect:
      out:
        - {headers: {Envelope-To: "@absent@"}}
        - {headers: {Envelope-To: "a@example.com, c@example.com"}}
        - {headers: {Envelope-To: "b@example.com, c@example.com"}}
      next: {body: b}
"""


def test_partial_delivery_continues_the_route(harness):
    design = build_design_text(PARTIAL_FLOW)
    assert harness.get_failures(design) == {}
    results = harness.run_examples(design, only="one rejected", change=("&mail.smtp.sendpartial=true", ""))
    assert "header Envelope-To is missing" in str(results["one rejected"])
