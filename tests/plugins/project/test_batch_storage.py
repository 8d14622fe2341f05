"""Which batches the generated aggregation repository restores after a restart, on real Camel."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_maven.tools import find_java
from camel_kit_project.state.sources import AGGREGATION_REPOSITORY_CLASS, build_state_sources
from tests.support import write_files
from tests.support.harness import resolve_class_path
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

PROGRAM = Path(__file__).with_name("BatchRoundTrip.java")
LINE = "Line[sku=tea, quantity=2]"
FIX = "Convert the body to a String before the aggregate step, or make the field transient"


@pytest.mark.parametrize("version", ["4.22.3", pytest.param("4.17.0", marks=pytest.mark.extended)])
def test_repository_restores_each_batch_or_rejects_it_with_the_cause(tmp_path, version):
    sources = build_state_sources([AGGREGATION_REPOSITORY_CLASS])
    write_files(tmp_path, sources)
    coordinates = [f"org.apache.camel:camel-{name}:{version}" for name in ("core", "jackson")]
    class_path = os.pathsep.join(["classes", resolve_class_path(tmp_path, coordinates, create_context(tmp_path))])
    javac = [find_java().with_name("javac"), "-proc:none", "-Werror", "--release", "17", "-d", "classes"]
    subprocess.run([*javac, "-cp", class_path, *sources, PROGRAM], cwd=tmp_path, check=True)
    command = [find_java(), "-cp", class_path, "BatchRoundTrip", "batches"]

    results = json.loads(subprocess.check_output(command, cwd=tmp_path))

    assert results.pop("lambda").endswith(f"is not Serializable and its state is not accessible. {FIX}")
    assert results == {
        "exchanges": f"[exchange of message a {{number=1}}, exchange of message {LINE} {{number=1}}]",
        "messages": f"[message a {{number=1}}, message {LINE} {{number=1}}]",
        "stream caches": "[stream a, stream b]",
        "deleted file": "[bytes a]",
        "Jackson node": '[{"a":[1]}]',
        "POJO": f"[7 [{LINE}] Optional[urgent] null]",
        "containers": f"[{{a=[{LINE}]}}, [{LINE}]]",
        "sublist": f"[[{LINE}]]",
        "property": f"{{total={LINE}}}",
        "stream": "Cannot store the batch: java.io.ByteArrayInputStream is not Serializable and its state is not "
        f"accessible. {FIX}",
        "cycle": f"Cannot store the batch: BatchRoundTrip$Node is not Serializable and refers to itself. {FIX}",
    }
