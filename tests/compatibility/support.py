"""Helpers for the compatibility tests. They use only the CLI and documented names."""

import json
from pathlib import Path

from tests.support import run_cli, write_files

ROUTE_FILE = "src/main/resources/camel/order-forward.camel.yaml"


def read_documented_names(section):
    """Return the rows under `[section]` in `documented_names.txt`."""
    text = Path(__file__).with_name("documented_names.txt").read_text(encoding="utf-8")
    block = text.split(f"\n[{section}]\n")[1].split("\n\n")[0]
    return [line for line in block.splitlines() if not line.startswith("#")]


def read_documented_members(section):
    """Return the `OWNER: MEMBER...` rows under `[section]` as a mapping from owner to members."""
    rows = (row.split(": ") for row in read_documented_names(section))
    return {owner: members.split() for owner, members in rows}


def run_json_command(project, *arguments, env=None):
    """Run `camel-kit ARGUMENTS --json` in `project`, and return the parsed output."""
    result = run_cli(*arguments, "--json", cwd=project, env=env)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def read_files(root):
    """Return the content of each file under `root` by relative path, except for `.camel-kit/` and `target/`."""
    paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {
        path.as_posix(): (root / path).read_bytes() for path in paths if path.parts[0] not in {".camel-kit", "target"}
    }


def install_plugin(site_directory, module_file):
    """Install `module_file` as a plugin in `site_directory`, and return the environment variables that load it."""
    name = module_file.stem
    files = {
        module_file.name: module_file.read_bytes(),
        f"{name}-1.0.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{name}-1.0.dist-info/entry_points.txt": f"[camel_kit]\n{name} = {name}\n",
    }
    return {"PYTHONPATH": str(write_files(site_directory, files))}
