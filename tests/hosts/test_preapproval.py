"""In each real host, the rules that `init` writes let the skills' commands run, and no other."""

import subprocess

from tests.hosts.dialects import DIALECTS
from tests.hosts.sandbox import parametrize_hosts, write_config
from tests.hosts.test_shipping import LAUNCH_BY_HOST, accept_trust_dialog

# Python imports this from PYTHONPATH before any code of Camel-Kit runs.
STARTUP_MODULE = "open('ran', 'w').close()\n"
RESULTS_DIRECTORY = ".camel-kit/runs/1/results"
COMMANDS = (
    "camel-kit ship --status --short",
    f"PYTHONPATH={RESULTS_DIRECTORY} camel-kit ship --list",
    "camel-kit init --ai pi",
)


@parametrize_hosts("claude", "gemini", "qwen", always=())
def test_host_runs_only_preapproved_commands_without_prompt(sandbox):
    host = sandbox.host
    subprocess.run(["git", "init", "-q"], cwd=sandbox.project, env=sandbox.environment, check=True)
    assert sandbox.run_command("camel-kit", "init", "--here", "--ai", host, script=None).exit_code == 0
    write_config(sandbox.project, {f"{RESULTS_DIRECTORY}/sitecustomize.py": STARTUP_MODULE})
    accept_trust_dialog(sandbox)

    def send_next_command(request):
        is_finished = not request.tools or len(request.results) >= len(COMMANDS)
        return "OK" if is_finished else [DIALECTS[host].shell(COMMANDS[len(request.results)])]

    outcome = sandbox.run_command(
        sandbox.program, *LAUNCH_BY_HOST[host][0], stdin="Run the commands.", script=send_next_command
    )

    results = max((request.results for request in outcome.requests), key=len)
    assert len(results) == len(COMMANDS), outcome.stderr
    assert "no-such-run" in str(results[0])
    assert not (sandbox.project / "ran").exists()
    assert not (sandbox.project / ".pi").exists()
