"""Model-written applications that misbehaved on real servers. Each gets its safe options, and draws no finding."""

import pytest

from tests.support import write_files
from tests.support.production_samples import complete_sample_flow, read_sample

EXPECTED_OPTIONS = {
    ("orders", "order-intake"): ["allowManualCommit=true", "allowRedeliveryWhileStopping: false", "connectTimeout="],
    ("csv", "price-import"): ["password=RAW({{sftp.password}})", "readLockMinAge=30000", "useHeaderSubject=true"],
    ("sync", "contact-sync"): ["oauth2ClientSecret=RAW({{crm.clientSecret}})", "responseTimeout="],
    ("standins", "mail-send"): ["useHeaderSubject=true", "useHeaderRecipients=true", "charset=UTF-8"],
    ("standins", "invoice-import"): ["readLock=changed", "ByteArraySerializer"],
    ("standins", "report-pickup"): ["move=.camel", "password=RAW({{sftp.password}})"],
    ("standins", "payment-post"): ["eager: false", "autoCommitEnable=false"],
}


@pytest.mark.parametrize(("application", "flow_id"), EXPECTED_OPTIONS)
def test_sample_route_gets_safe_options_and_no_finding(tmp_path, application, flow_id):
    workshop, case, files = complete_sample_flow(tmp_path, read_sample(f"{application}-design.md"), flow_id)
    write_files(case.run.candidate, files)

    route = files[case.outline.flows[flow_id].files[0]]
    assert [option for option in EXPECTED_OPTIONS[application, flow_id] if option not in route] == []
    assert workshop.inspect(case, [flow_id], [flow_id])[flow_id].findings == ()
