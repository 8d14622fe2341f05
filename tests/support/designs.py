"""Small designs to vary in tests."""

PROJECT = "name: shop\nproperties:\n  topic.in: orders\n"
FLOW = """\
id: order-intake
description: Pass orders on
from: kafka:{{topic.in}}
to:
  out: kafka:out
examples:
  - name: an order is passed on
    given: {body: {id: 1}}
    expect:
      out: [{body: {id: 1}}]
"""


def format_design_text(*flows, project=PROJECT):
    sections = [
        f"## Flow {number}\n\nSome prose.\n\n```yaml flow\n{flow}```\n" for number, flow in enumerate(flows or [FLOW])
    ]
    return "\n".join([f"# Shop\n\n```yaml project\n{project}```\n", *sections])


def format_flow_text(flow_id, *, source="kafka:in", to="kafka:out", extra_keys=""):
    """A flow with one sink, named after it."""
    return (
        f"id: {flow_id}\ndescription: Pass it on\nfrom: {source}\nto:\n  {flow_id}-out: {to}\n{extra_keys}"
        f"examples:\n  - {{name: passes, given: {{body: a}}, expect: {{{flow_id}-out: [{{body: a}}]}}}}\n"
    )


# A project from before Camel-Kit: no BOM, no plugin versions, JUnit 4.
LEGACY_POM = """\
<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
    <modelVersion>4.0.0</modelVersion>
    <groupId>com.acme</groupId>
    <artifactId>legacy</artifactId>
    <version>1</version>
    <properties>
        <camel.version>4.22.3</camel.version>
    </properties>
    <dependencies>
        <!-- Für später: </dependencies> -->
        <dependency>
            <groupId>org.apache.camel</groupId>
            <artifactId>camel-main</artifactId>
            <version>${camel.version}</version>
        </dependency>
        <dependency>
            <groupId>junit</groupId>
            <artifactId>junit</artifactId>
            <version>4.13.2</version>
            <scope>test</scope>
        </dependency>
    </dependencies>
</project>
"""
