from importlib.resources import files

from camel_kit_core import hookimpl
lazy from camel_kit_citrus.fixtures import FixtureDescriptor


@hookimpl
def register_fixtures():
    return [
        FixtureDescriptor(
            name="tcp",
            schemes={"netty"},
            java_class="com.example.tcp.TcpFixture",
            java_sources=[files("camel_kit_tcp") / "TcpFixture.java"],
        )
    ]
