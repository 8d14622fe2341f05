"""No value of the user's configuration, and no secret of the requirements, reaches a worker or a document."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from camel_kit_core import api
from camel_kit_core.run_queries import load_run
from camel_kit_jvm.settings import SERVERS
from tests.support import run_cli, write_files

pytestmark = pytest.mark.integration

PROPERTIES = "src/main/resources/application.properties"
USER_PROPERTIES = """\
# The earlier key was MADEUP0old.
partner.host=MADEUP.example.com
chat.webhook=hooks.example.com/services/T0/B0/MADEUP1webhook
partner.key=MADEUP2key
partner.token=MADEUP3token
partner.authorization=Basic MADEUP4basic
db.password=MADEUP5pa$$/word
"""
PARTNER_URI = "https://{{partner.host}}/orders?key={{partner.key}}&token={{partner.token}}&pw={{db.password}}"
DESIGN = """\
```yaml project
name: shop
properties:
  camel.component.kafka.brokers: localhost:9092
```

```yaml flow
id: order-notify
description: Tell the chat and the partner of each order
from: kafka:orders
to:
  chat: https://{{chat.webhook}}
  partner: PARTNER_URI
steps:
  - to: {uri: "https://{{chat.webhook}}"}
  - setHeader: {name: Authorization, expression: {constant: {expression: "{{partner.authorization}}"}}}
  - to: {uri: "PARTNER_URI"}
examples:
  - name: both are told
    given: {body: a}
    expect:
      chat: {method: POST}
      partner: {headers: {Authorization: "@ignore@"}}
```
""".replace("PARTNER_URI", PARTNER_URI)
PRINT_PROPERTIES = f"text = open('{PROPERTIES}').read(); print(text.partition(chr(10))[2]); assert 'MADEUP2key' in text"


@pytest.fixture
def project(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    return write_files(tmp_path, {PROPERTIES: USER_PROPERTIES, ".gitignore": "application.properties\n"})


def find_files_with_values(project):
    paths = (path for path in project.rglob("*") if path.is_file() and b"madeup" in path.read_bytes().lower())
    return sorted(path.relative_to(project).as_posix() for path in paths)


@pytest.mark.jvm
def test_ship_stores_and_reports_no_value_of_ignored_configuration(project):
    command = f'checks.verify.print="{Path(sys.executable).as_posix()}" print.py'
    files = {"design.md": DESIGN, ".camel-kit/config.properties": command}
    write_files(project, {**files, "print.py": PRINT_PROPERTIES.replace("MADEUP", "MADE' 'UP")})

    result = run_cli("ship", "design.md", "--backend", "builtin", "--ask", "never", cwd=project)

    assert result.returncode == 0, result.stdout + result.stderr
    assert find_files_with_values(project) == [PROPERTIES]
    assert "MADEUP" not in result.stdout + result.stderr
    report = (project / "docs/verification-report.md").read_text()
    assert "chat: POST {{chat.webhook}} a" in report
    assert "key={{partner.key}}" in report
    assert "| verify-print | PASS |" in report
    published = (project / PROPERTIES).read_text()
    assert published.startswith(USER_PROPERTIES)
    assert "camel.component.kafka.brokers=localhost:9092" in published


def test_ship_masks_requirements_in_brief_and_names_the_lines(project):
    rule = "Messages with no password: reject them with status 400."
    route = "- from: {uri: 'direct:a', steps: [{to: 'https://hooks.example.com/services/T0/B0/MADEUP6webhook'}]}\n"
    requirements = f"{rule}\nSFTP password: MADEUP7pass\nThe partner knows us as MADEUP2key.\ntoken: MADEUP8token\n"
    write_files(project, {"requirements.md": requirements, "src/main/resources/camel/old.camel.yaml": route})

    result = run_cli("ship", "requirements.md", "--backend", "claude-native", "--json", cwd=project)

    assert "masked for the workers, on lines 2, 4." in json.loads(result.stdout)["run"]["message"]
    [brief] = (path.read_text() for path in project.glob(".camel-kit/runs/*/briefs/*.md"))
    assert f"{rule}\n[S2] SFTP password: {{{{env:PASSWORD}}}}\nThe partner knows us as {{{{partner.key}}}}." in brief
    assert "old.camel.yaml" in brief
    assert "MADEUP" not in brief + result.stdout


def test_run_reads_secret_settings_from_their_files_and_stores_none(tmp_path):
    settings = {
        ".camel-kit/config.properties": "test.database.password=MADEUP1\n",
        ".camel-kit/broker.properties": "test.broker.url=tcp://localhost:61616?password=MADEUP2\n",
    }
    write_files(tmp_path, settings)
    run_cli("ship", "--text", "Copy orders.", "--backend", "claude-native", "--json", cwd=tmp_path)

    run_cli("ship", "--resume", "--json", "-c", ".camel-kit/broker.properties", cwd=tmp_path)

    assert find_files_with_values(tmp_path) == sorted(settings)
    run = load_run(tmp_path, api.list_run_ids(tmp_path)[0])
    values = [value for setting in SERVERS if (value := run.settings[setting])]
    assert values == ["MADEUP1", "tcp://localhost:61616?password=MADEUP2"]
