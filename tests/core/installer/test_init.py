import json
import shutil
import stat

import pytest

from tests.support import run_cli, write_files
from tests.support.hosts import HOSTS, invoke_cli, run_init, snapshot_files

SKILL = ".claude/skills/camel-ship/SKILL.md"
OVERRIDE = ".camel-kit/templates/skills/loop.md.j2"


def test_init_creates_named_project_with_empty_path(tmp_path):
    result = run_cli("init", "my orders", "--ai", "codex", "--ai", "Claude", cwd=tmp_path, env={"PATH": ""})

    assert result.returncode == 0, result.stderr
    assert "hosts=codex,claude\n" in (tmp_path / "my orders/.camel-kit/config.properties").read_text()
    assert "$camel-ship requirements.md" in result.stdout
    assert "accept the trust dialog" in result.stdout


def test_init_is_idempotent_with_all_hosts(tmp_path):
    assert run_init(tmp_path, *HOSTS).exit_code == 0
    before = snapshot_files(tmp_path)

    assert "Everything is up to date." in run_init(tmp_path).stdout
    assert snapshot_files(tmp_path) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# mine\nworkers.parallel: 2", "# mine\nworkers.parallel: 2\n\nhosts=pi\n"),
        ("hosts = Qwen\r\n# mine\r\n", "hosts=qwen,pi\r\n# mine\r\n"),
    ],
)
def test_init_adds_host_to_settings(tmp_path, before, after):
    write_files(tmp_path, {".camel-kit/config.properties": before})
    run_init(tmp_path, "pi")
    assert (tmp_path / ".camel-kit/config.properties").read_bytes() == after.encode()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--ai", "cluade"], 2, "did you mean claude?"),
        (["name", "--here"], 2, "not both"),
        (["--ai", "pi", "--ci", "jenkins"], 1, "invalid-input: no plugin has files for --ci jenkins"),
        (["name", "--ai", "pi", "--dry-run"], 0, "would create  .pi/mcp.json"),
    ],
)
def test_init_writes_nothing_on_error_or_dry_run(tmp_path, arguments, code, message):
    result = invoke_cli(tmp_path, "init", *arguments)

    assert (result.exit_code, list(tmp_path.iterdir())) == (code, [])
    assert message in result.output


def test_init_ignores_hosts_of_user_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(write_files(tmp_path, {"camel-kit/config.properties": "hosts=claude"})))
    invoke_cli(tmp_path, "init", "orders", "--ai", "pi")
    assert {path.name for path in (tmp_path / "orders").iterdir()} == {".camel-kit", ".pi"}


def test_init_retains_ci_files_without_ci_option(tmp_path):
    run_init(tmp_path, "pi", flags=["--ci", "github"])
    run_init(tmp_path)
    assert list((tmp_path / ".github/workflows").iterdir())


def test_init_applies_override_only_to_unedited_files(tmp_path):
    run_init(tmp_path, "claude", "pi")
    prompt = tmp_path / ".pi/prompts/camel-ship.md"
    prompt.write_bytes(prompt.read_bytes().replace(b"\n", b"\r\n"))
    write_files(tmp_path, {SKILL: "mine", OVERRIDE: "Our own loop for {{ backend }}.\n"})

    output = run_cli("init", cwd=tmp_path).stdout

    assert f"kept     {SKILL} (edited)" in output
    assert (tmp_path / SKILL).read_text() == "mine"
    assert "Our own loop for pi." in prompt.read_text()


def test_init_backs_up_and_replaces_edited_files_with_force(tmp_path):
    servers = '{"mcpServers": {"camel-kit": {"url": "mine"}, "other": {}}}'
    user_files = {SKILL: "mine", ".mcp.json": servers, OVERRIDE: "Our own loop.\n"}
    write_files(tmp_path, user_files)
    assert "your own mcpServers.camel-kit" in run_init(tmp_path, "claude").stdout
    assert (tmp_path / ".mcp.json").read_text() == servers

    run_init(tmp_path, flags=["--force"])

    [backup] = (tmp_path / ".camel-kit/backups").iterdir()
    assert snapshot_files(backup) == {SKILL: b"mine", ".mcp.json": servers.encode()}
    assert "Our own loop." in (tmp_path / SKILL).read_text()
    assert json.loads((tmp_path / ".mcp.json").read_text())["mcpServers"] == {
        "camel-kit": {"command": "camel-kit", "args": ["mcp"]},
        "other": {},
    }


def test_init_removes_only_unedited_files_of_removed_host(tmp_path):
    run_init(tmp_path, "claude", "pi")
    write_files(tmp_path, {".camel-kit/config.properties": "hosts=pi\n", SKILL: "mine"})

    run_init(tmp_path)

    assert set(snapshot_files(tmp_path / ".claude")) == {"settings.json", "skills/camel-ship/SKILL.md"}


def test_init_retains_files_when_host_plugin_is_missing(tmp_path):
    run_init(tmp_path, "claude")
    write_files(tmp_path, {".camel-kit/config.properties": "hosts=elsewhere\n"})

    assert "no plugin supplies the host elsewhere" in run_init(tmp_path).stderr
    assert (tmp_path / SKILL).exists()


def test_init_preserves_edits_with_corrupt_manifest(tmp_path):
    run_init(tmp_path, "claude")
    write_files(tmp_path, {".camel-kit/installed.json": "<<<<<<< HEAD\n", SKILL: "mine"})

    assert run_init(tmp_path).exit_code == 0
    assert (tmp_path / SKILL).read_text() == "mine"


def test_init_preserves_bom_line_ends_and_mode_of_merged_file(tmp_path):
    file = write_files(tmp_path, {".mcp.json": '\ufeff{\r\n  "a": 1 // mine\r\n}\r\n'}) / ".mcp.json"
    file.chmod(0o600)

    run_init(tmp_path, "copilot")

    assert file.read_bytes().startswith('\ufeff{\r\n  "a": 1, // mine\r\n  "mcpServers": {\r\n'.encode())
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({".claude/settings.json": '{"permissions": '}, ".claude/settings.json cannot be read"),
        ({".mcp.json": "{}".encode("utf-16")}, "not UTF-8"),
        ({".claude/agents": "a file"}, "is in the way"),
        ({".mcp.json/inside": "a directory"}, "is in the way"),
        ({OVERRIDE: "\n{% if %}"}, "skills/loop.md.j2:2"),
        ({OVERRIDE: "{{ misspelt }}"}, "'misspelt' is undefined"),
    ],
)
def test_init_changes_nothing_on_refusal_with_force(tmp_path, files, message):
    before = snapshot_files(write_files(tmp_path, files))

    result = run_init(tmp_path, "pi", "claude", flags=["--force"])

    assert (result.exit_code, snapshot_files(tmp_path)) == (1, before)
    assert result.stderr.startswith("invalid-input: ")
    assert message in result.stderr


@pytest.mark.parametrize("link", [".claude", ".mcp.json", ".camel-kit", ".camel-kit/backups", SKILL])
def test_init_refuses_link_out_of_project(tmp_path, link):
    project = write_files(tmp_path / "project", {SKILL: "mine"})
    shutil.rmtree(project / link, ignore_errors=True)
    (project / link).unlink(missing_ok=True)
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(tmp_path / "outside")
    before = snapshot_files(tmp_path)

    result = run_init(project, "claude", flags=["--force"])

    assert "leads out of the project" in result.stderr
    assert snapshot_files(tmp_path) == before


def test_init_preserves_link_within_project(tmp_path):
    write_files(tmp_path, {"AGENTS.md": "Ours.\n"})
    (tmp_path / "GEMINI.md").symlink_to("AGENTS.md")

    run_init(tmp_path, "gemini")

    assert (tmp_path / "GEMINI.md").is_symlink()
    assert (tmp_path / "AGENTS.md").read_text().startswith("Ours.\nTo pick up a Camel-Kit run")


def test_init_refuses_linked_directory_shared_by_two_hosts(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".github").symlink_to(".claude")

    assert "two hosts need different text" in run_init(tmp_path, "claude", "copilot").stderr


def test_init_describes_existing_project(tmp_path):
    pom = """<project><dependencies><dependency>
      <groupId>org.apache.camel</groupId><artifactId>camel-main</artifactId><version>4.14.0</version>
    </dependency></dependencies></project>"""
    assert "4.14.0" in run_init(write_files(tmp_path, {"pom.xml": pom}), "pi").stdout


def test_init_warns_about_invalid_pom(tmp_path):
    result = run_init(write_files(tmp_path, {"pom.xml": "<project>"}), "pi")

    assert result.exit_code == 0
    assert "pom.xml" in result.output


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("camel-kit in", ["init", "install-camel-plugin"]),
        ("camel-kit init --ai co", ["codex", "copilot"]),
        ("camel-kit init --d", ["--dry-run"]),
    ],
)
def test_shell_completion_offers_commands_options_and_hosts(tmp_path, line, expected):
    env = {"_CAMEL_KIT_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    assert run_cli(cwd=tmp_path, env=env).stdout.split() == [f"plain,{word}" for word in expected]
