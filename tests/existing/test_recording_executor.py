"""Recording in a project whose tests need Maven."""

import pytest

from camel_kit_design.loader import load_design
from tests.support import run_cli
from tests.support.existing_projects import copy_project
from tests.support.jvm import NEEDS_MAVEN

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

REGION_ROUTE = """\
package com.acme.orders;

public class RegionRoute extends org.apache.camel.builder.RouteBuilder {
    public void configure() {
        from("direct:region").routeId("region").setBody(constant(System.getProperty("region", "unset")));
    }
}
"""


def test_adopt_records_result_of_maven_where_daemon_differs(tmp_path):
    root = copy_project("main-java", tmp_path, {"src/main/java/com/acme/orders/RegionRoute.java": REGION_ROUTE})
    pom = root / "pom.xml"
    pom.write_text(pom.read_text().replace("<properties>", "<properties><argLine>-Dregion=north</argLine>", 1))

    result = run_cli("adopt", "region", "--stop-after", "brainstorm", cwd=root, timeout=1200)

    assert result.returncode == 0, result.stdout + result.stderr
    assert [example.reply.body.text for example in load_design(root).flows["region"].examples] == ["north"]
