from camel_kit_board import views
from camel_kit_core.bootstrap import create_context
from tests.support import write_files

SETTINGS = """\
test.database.password=swordfish
test.broker.password=env:BROKER_PASSWORD
test.broker.url=tcp://me:MADEUP1@localhost:61616
"""


def test_settings_view_masks_secrets_but_not_references(tmp_path):
    context = create_context(write_files(tmp_path, {".camel-kit/config.properties": SETTINGS}))

    shown = {row["key"]: row["value"] for row in views.build_setting_rows(context.settings, context)}

    assert shown["test.database.password"] == "***"
    assert shown["test.broker.password"] == "env:BROKER_PASSWORD"
    assert shown["test.broker.url"] == "tcp://me:***@localhost:61616"
