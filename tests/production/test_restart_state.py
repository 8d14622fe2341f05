import re
from pathlib import Path

import pytest

from tests.support import write_files
from tests.support.applications import ship_design
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

DESIGN = Path(__file__).with_name("samples") / "restart-state-design.md"


@pytest.mark.parametrize(
    "target", ["camelVersion: 4.17.0", "runtime: main", "runtime: spring-boot", "runtime: quarkus"]
)
@pytest.mark.extended
def test_default_repositories_keep_their_state_over_a_restart(tmp_path, target):
    design = DESIGN.read_text(encoding="utf-8").replace("camelVersion: 4.17.0", target)
    ship_design(write_files(tmp_path, {"design-spec.md": design}))
    routes = [path.read_text(encoding="utf-8") for path in (tmp_path / "src/main/resources/camel").iterdir()]
    repositories = sorted(re.search(r"File(\w+)Repository", route)[1] for route in routes)
    assert repositories == ["Aggregation", "Idempotent", "Idempotent"]
