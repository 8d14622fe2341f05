import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from tests.support import CLI_PATH, write_files
from tests.support.routes import build_java_routes

BAD_ROUTE = '- from:\n    uri: "timer:tick?periood=5"\n    steps:\n      - to: log:out\n'


def test_mcp_tools_respond_to_sdk_client(tmp_path):
    write_files(tmp_path, {"project/a.camel.yaml": BAD_ROUTE, "outside.camel.yaml": BAD_ROUTE})
    project = tmp_path / "project"
    (project / "link.camel.yaml").symlink_to(tmp_path / "outside.camel.yaml")
    server = StdioServerParameters(command=CLI_PATH, args=["mcp", "--project-dir", str(project)], env=dict(os.environ))

    async def converse():
        async with Client(server) as client:

            async def call(tool, *, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error is fails
                return result.content[0].text

            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
                ["catalog", "validate", "graph"], True
            )
            assert "kafka.KEY" in await call("catalog", query="kafka", option="key", camel_version="4.17.0")
            assert "split" in await call("catalog", query="splits message")
            assert "the nearest is kafka" in await call("catalog", query="kafak", fails=True)
            (finding,) = json.loads(await call("validate", constitution=False))["findings"]
            assert (finding["file"], finding["line"]) == ("a.camel.yaml", 2)
            assert "period" in finding["fix"]
            for path in ("../outside.camel.yaml", str(tmp_path), "link.camel.yaml"):
                assert "outside the project" in await call("validate", paths=[path], fails=True)
                assert "outside the project" in await call("graph", path=path, fails=True)
            assert "1 route in 1 module" in await call("graph")
            assert "a.camel.yaml:1" in await call("graph", focus="a.camel.yaml")
            assert "has no route" in await call("graph", focus="absent", fails=True)
            (project / "Routes.java").write_text(build_java_routes('from("timer:a?perod=1").to(getUri());'))
            report = json.loads(await call("validate", paths=["Routes.java"], constitution=False))
            assert ([finding["rule"] for finding in report["findings"]], report["opaque"]) == (["unknown-option"], 1)

    asyncio.run(converse())
