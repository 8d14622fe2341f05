import subprocess
import sys

import pytest

from tests.support import run_cli, write_files

BROKEN = {
    "import": "import nothing_of_this_name",
    "exit": "raise SystemExit(3)",
    "hook name": "from camel_kit_core import hookimpl\n@hookimpl\ndef despatch(task): ...",
    "argument": "from camel_kit_core import hookimpl\n@hookimpl\ndef dispatch(job): ...",
    "registration": "from camel_kit_core import hookimpl\n@hookimpl\ndef register_commands(): 1 / 0",
}


@pytest.mark.parametrize("source", BROKEN.values(), ids=BROKEN)
def test_help_warns_and_succeeds_with_broken_plugin(tmp_path, source):
    files = {
        "faulty.py": source,
        "faulty-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: faulty\nVersion: 1\n",
        "faulty-1.dist-info/entry_points.txt": "[camel_kit]\nfaulty = faulty\n",
    }
    result = run_cli("--help", cwd=tmp_path, env={"PYTHONPATH": str(write_files(tmp_path, files))})
    assert result.returncode == 0
    assert "verify" in result.stdout
    assert result.stderr.startswith("warning: plugin faulty is broken")
    assert result.stderr.count("\n") == 1


def test_help_imports_no_slow_library():
    script = (
        "import sys; from camel_kit_core.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    modules = output.splitlines()[-1].split()
    assert "camel_kit_stages" in modules
    assert not {"cattrs", "jinja2", "ruamel.yaml", "httpx2", "mcp", "psutil", "attrs", "logging"}.intersection(modules)
