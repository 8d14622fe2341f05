import subprocess
import sys

SCRIPT = """
import sys
from pathlib import Path
from camel_kit_core.util.properties import read_properties

print(read_properties(Path("a.properties"))[0].value, "ssl" in sys.modules, sys.get_lazy_imports())
import javaproperties
print(javaproperties.loads_xml(javaproperties.dumps_xml({"key": "value"})))
"""


def test_read_properties_defers_xml_support_and_restores_the_import_mode(tmp_path):
    (tmp_path / "a.properties").write_text("key=value\n", encoding="utf-8")
    result = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == ["value False normal", "{'key': 'value'}"]
