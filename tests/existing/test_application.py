"""Examples that start at an existing Java or XML route run in the project's real application."""

import re

import pytest

from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_verify.example_runner import run_verification
from tests.support import write_files
from tests.support.applications import run_maven
from tests.support.existing_projects import PROJECTS_DIRECTORY, copy_project
from tests.support.harness import DEPENDENCY
from tests.support.jvm import NEEDS_MAVEN, create_quiet_context, replace_in_file, write_generated_project

pytestmark = NEEDS_MAVEN

JAVA_DIRECTORY = "src/main/java/com/acme/orders"
ORDER_ROUTES = f"{JAVA_DIRECTORY}/OrderRoutes.java"
MAIN_CLASS = f"{JAVA_DIRECTORY}/OrdersApplication.java"
TICKET_ROUTES = "src/main/resources/camel/tickets.xml"

ORDER_INTAKE = f"""
id: order-intake
routeFile: {ORDER_ROUTES}
from: direct:orders
to: {{bulk: "mock:bulk", standard: "mock:standard", priced: "log:step:order-price"}}
examples:
  - name: bulk
    given: [{{body: " bolt ", headers: {{quantity: 10}}}}, {{wait: 2m}}]
    expect:
      bulk: [{{body: bolt costs 30, headers: {{lane: bulk}}}}]
      priced: [{{body: "Priced: bolt costs 30"}}]
"""
HEARTBEAT = f"""
id: heartbeat-route-timer-heartbeat
routeFile: {JAVA_DIRECTORY}/HeartbeatRoute.java
from: timer:heartbeat
to: {{beats: "log:heartbeat"}}
examples:
  - name: once a minute
    given: [{{wait: 2m}}]
    expect: {{beats: [{{body: alive}}, {{body: alive}}]}}
"""
PRICE_CALLER = """
id: quote-request
from: direct:quotes
to: {price: "direct:price", quotes: "mock:quotes"}
steps:
  - to: {uri: "direct:price"}
  - to: {uri: "mock:quotes"}
examples:
  - name: priced
    given: {body: nut, headers: {quantity: 2}}
    expect: {price: [{body: nut}], quotes: [{body: nut costs 6}]}
"""
TICKET_TRIAGE = """
id: ticket-triage
routeFile: FILE
from: direct:tickets
to: {urgent: "mock:urgent", backlog: "mock:backlog"}
examples:
  - name: urgent
    given: {body: outage, headers: {severity: high}}
    expect: {urgent: [{body: "TICKET: outage", headers: {team: on-call}}]}
"""
GREETING = """
id: greeting
routeFile: src/main/java/com/acme/greetings/GreetingRoutes.java
from: direct:greet
to: {archive: "file:{{greetings.archive-directory}}"}
examples:
  - name: not archived
    given: {body: reader}
    expect: {reply: {body: "Hello, reader"}}
  - name: archived
    given: {body: reader, headers: {archive: "yes"}}
    expect: {archive: [{body: "Hello, reader"}]}
"""


def build_design(*flows):
    blocks = "".join(f"\n```yaml flow\ndescription: An existing behaviour{flow}```\n" for flow in flows)
    return f"```yaml project\nname: existing\n```\n{blocks}"


def verify_flows(root, *flows):
    """Generate the tests of `flows` in `root`, and return the evidence of running them."""
    design = write_generated_project(root, build_design(*flows))
    return run_verification(root, design, create_quiet_context(root), flows=list(design.flows))


def list_errors(evidence):
    return [f"{finding.rule}: {finding.message}" for finding in evidence.findings if finding.blocks]


def assert_passed(evidence):
    assert list_errors(evidence) == []
    assert {check.status for check in evidence.checks} == {"PASS"}
    assert {criterion.status for criterion in evidence.criteria} == {"PASS"}


@pytest.fixture(scope="module")
def orders_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("orders")


@pytest.fixture
def orders(orders_directory):
    """The unchanged project `main-java`, always in one directory, so that the tests share a JVM daemon."""
    for path in orders_directory.glob("src/**/*.*"):
        path.unlink()
    return copy_project("main-java", orders_directory)


def write_main_method(root, statements, members=""):
    source = f"""package com.acme.orders;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.main.Main;
public class OrdersApplication {{
    {members}
    public static void main(String[] arguments) throws Exception {{ {statements} }}
}}"""
    write_files(root, {MAIN_CLASS: source})


def test_examples_run_java_routes_with_main_class_beans(orders):
    evidence = verify_flows(orders, ORDER_INTAKE, HEARTBEAT, PRICE_CALLER)

    assert_passed(evidence)
    assert evidence.unreached == (f"{ORDER_ROUTES}:20 to mock:standard",)
    assert (ORDER_ROUTES, 26, "log") in evidence.reached
    assert evidence.unreached_locations == ((ORDER_ROUTES, 20, "to"),)


def test_coverage_separates_latin_1_files_with_one_name(orders):
    source = (orders / JAVA_DIRECTORY / "HeartbeatRoute.java").read_text()
    twin = source.replace("acme.orders", "acme.orders.east").replace("timer:heartbeat?period=60000", "direct:east")
    twin_path = f"{JAVA_DIRECTORY}/east/HeartbeatRoute.java"
    write_files(orders, {twin_path: ""})
    (orders / twin_path).write_bytes(twin.replace("alive", "grüß").encode("latin-1"))
    replace_in_file(orders / "pom.xml", "sourceEncoding>UTF-8", "sourceEncoding>ISO-8859-1")
    flow = f"""
id: heartbeat-route-direct-east
routeFile: {twin_path}
from: direct:east
to: {{beats: "log:heartbeat"}}
examples: [{{name: greets, given: {{body: a}}, expect: {{beats: [{{body: grüß}}]}}}}]
"""

    evidence = verify_flows(orders, flow)

    assert_passed(evidence)
    assert set(evidence.reached) == {(twin_path, 9, "setBody"), (twin_path, 10, "to")}


def test_failure_names_java_line(orders):
    evidence = verify_flows(orders, ORDER_INTAKE.replace("quantity: 10", "quantity: many"))

    [finding] = [finding for finding in evidence.findings if finding.blocks]
    assert (finding.file, finding.line) == (ORDER_ROUTES, 25)


def test_example_fails_when_called_route_sends_to_undeclared_sink(orders):
    flow = PRICE_CALLER.replace("direct:price", "direct:orders")

    [error] = list_errors(verify_flows(orders, flow))

    assert "mock:standard" in error


def test_startup_fails_when_main_class_omits_routes(orders):
    write_main_method(orders, "new Main().run(arguments);")

    assert "route-not-loaded" in list_errors(verify_flows(orders, ORDER_INTAKE))[0]
    assert (
        f"route of {ORDER_ROUTES} that consumes from direct:price" in list_errors(verify_flows(orders, PRICE_CALLER))[0]
    )


@pytest.mark.parametrize("source", ["timer:heartbeat?period=5000", "timer:renamed?period=60000"])
def test_startup_fails_when_new_route_duplicates_existing_route(orders, source):
    replace_in_file(orders / JAVA_DIRECTORY / "HeartbeatRoute.java", "log:heartbeat", "mock:quotes")

    errors = list_errors(verify_flows(orders, PRICE_CALLER.replace("direct:quotes", source)))

    assert "components-clash" in errors[0]
    assert "would run beside the existing route" in errors[0]


STATIC_MAIN = (
    'MAIN.bind("pricing", new Pricing(3)); MAIN.configure().addRoutesBuilder(new OrderRoutes());'
    "try { System.exit(MAIN.run(arguments)); } catch (Exception e) { System.exit(1); }"
)
PLAIN_CONTEXT = (
    'var camel = new DefaultCamelContext(); camel.getRegistry().bind("pricing", new Pricing(3));'
    'camel.getPropertiesComponent().setLocation("classpath:application.properties"); START'
)
ADD_ROUTES = "camel.addRoutes(new OrderRoutes());"


@pytest.mark.parametrize(
    "statements",
    [
        STATIC_MAIN,
        PLAIN_CONTEXT.replace("START", f"{ADD_ROUTES} camel.start(); camel.stop(); System.exit(0);"),
        pytest.param(
            PLAIN_CONTEXT.replace("START", f"camel.start(); {ADD_ROUTES} Thread.sleep(600_000);"),
            marks=pytest.mark.extended,
        ),
        pytest.param(STATIC_MAIN.replace("Exception e", "Throwable e"), marks=pytest.mark.extended),
    ],
    ids=["static-main", "stops-at-once", "adds-routes-later", "exits-on-any-error"],
)
def test_application_restarts_whatever_main_method_does(orders, statements):
    write_main_method(orders, statements, "static final Main MAIN = new Main();" if "MAIN" in statements else "")

    assert_passed(verify_flows(orders, ORDER_INTAKE.replace("{wait: 2m}", "{restart: true}")))


@pytest.mark.extended
def test_plain_maven_build_runs_examples_without_test_routes(tmp_path):
    test_route = """package com.acme.orders;
public class TestOnlyRoute extends org.apache.camel.builder.RouteBuilder {
    public void configure() { from("direct:orders").to("mock:test"); }
}"""
    root = copy_project("main-java", tmp_path, {"src/test/java/com/acme/orders/TestOnlyRoute.java": test_route})
    write_generated_project(root, build_design(ORDER_INTAKE, HEARTBEAT, PRICE_CALLER))

    assert "Tests run: 5, Failures: 0, Errors: 0, Skipped: 0" in run_maven(root, "verify")


@pytest.mark.extended
def test_examples_run_xml_routes_with_spring_boot_beans(tmp_path):
    evidence = verify_flows(copy_project("spring-xml", tmp_path), TICKET_TRIAGE.replace("FILE", TICKET_ROUTES))

    assert_passed(evidence)
    assert evidence.unreached[0] == f"{TICKET_ROUTES}:16 to mock:backlog"


@pytest.mark.extended
def test_examples_run_java_routes_with_cdi_beans(tmp_path):
    evidence = verify_flows(copy_project("quarkus-java", tmp_path), GREETING)

    assert_passed(evidence)
    assert evidence.unreached == ()
    assert ("src/main/java/com/acme/greetings/GreetingRoutes.java", 17, "filter") in evidence.reached


SPRING_CONTEXT = """<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans
         http://www.springframework.org/schema/beans/spring-beans.xsd
         http://camel.apache.org/schema/spring http://camel.apache.org/schema/spring/camel-spring.xsd">
  <bean id="pricing" class="com.acme.orders.Pricing"><constructor-arg value="5"/></bean>
  <camelContext xmlns="http://camel.apache.org/schema/spring">
    <propertyPlaceholder id="properties" location="classpath:application.properties"/>
    <onException>
      <exception>java.lang.Exception</exception>
      <to uri="mock:failed"/>
    </onException>
    <route>
      <from uri="timer:prices?period=10"/>
      <bean ref="pricing" method="addPrice"/>
      <filter>
        <simple>${header.quantity} >= {{orders.bulk-quantity}}</simple>
        <to uri="mock:prices"/>
      </filter>
      <to uri="mock:prices"/>
    </route>
  </camelContext>
</beans>
"""
SPRING_CONTEXT_FILE = "src/main/resources/META-INF/spring/prices.xml"
SPRING_CONTEXT_FLOW = f"""
id: prices-timer-prices
routeFile: {SPRING_CONTEXT_FILE}
from: timer:prices
to: {{prices: "mock:prices"}}
examples:
  - name: below the limit of the example
    properties: {{orders.bulk-quantity: 50}}
    given: {{body: nut, headers: {{quantity: 20}}}}
    expect: {{prices: [{{body: nut costs 100}}]}}
"""


def add_dependencies(root, *coordinates):
    """Add `coordinates`, each `group:artifact:version`, to the POM in `root`."""
    dependencies = "".join(DEPENDENCY.format(*name.split(":")) for name in coordinates)
    replace_in_file(root / "pom.xml", "\n  <dependencies>", f"\n  <dependencies>{dependencies}")


def assert_spring_context_passed(root):
    evidence = verify_flows(root, SPRING_CONTEXT_FLOW)

    assert_passed(evidence)
    unreached_steps = [step for step in evidence.unreached if step.startswith(SPRING_CONTEXT_FILE)]
    assert unreached_steps == [f"{SPRING_CONTEXT_FILE}:11 to mock:failed", f"{SPRING_CONTEXT_FILE}:18 to mock:prices"]


@pytest.mark.extended
def test_examples_run_spring_xml_context(tmp_path):
    root = copy_project("main-java", tmp_path, {SPRING_CONTEXT_FILE: SPRING_CONTEXT})
    replace_in_file(root / "pom.xml", "com.acme.orders.OrdersApplication", "org.apache.camel.spring.Main")
    add_dependencies(root, *(f"org.apache.camel:camel-spring-{name}:4.22.3" for name in ("main", "xml")))

    assert_spring_context_passed(root)


@pytest.mark.extended
def test_examples_run_spring_xml_context_that_spring_boot_imports(tmp_path):
    pricing = f"{JAVA_DIRECTORY}/Pricing.java"
    context = re.sub("<propertyPlaceholder .*", "", SPRING_CONTEXT)  # Spring Boot provides the properties
    files = {SPRING_CONTEXT_FILE: context, pricing: (PROJECTS_DIRECTORY / "main-java" / pricing).read_text()}
    root = copy_project("spring-xml", tmp_path, files)
    replace_in_file(
        root / "src/main/resources/application.properties", "tickets.p", "orders.bulk-quantity=10\ntickets.p"
    )
    annotation = '@org.springframework.context.annotation.ImportResource("classpath:META-INF/spring/prices.xml")'
    replace_in_file(
        root / "src/main/java/com/acme/tickets/TicketsApplication.java", "public c", f"{annotation} public c"
    )
    add_dependencies(root, "org.apache.camel.springboot:camel-spring-boot-xml-starter:4.17.0")

    assert_spring_context_passed(root)


@pytest.mark.extended
def test_connection_factory_from_main_method_uses_test_broker(tmp_path):
    routes = """package com.acme.orders;
public class QueueRoutes extends org.apache.camel.builder.RouteBuilder {
    public void configure() {
        from("jms:in").routeId("queue-relay")
            .marshal().base64()
            .convertBodyTo(String.class).to("jms:out");
        from("jms:other").to("mock:other");
    }
}"""
    root = copy_project("main-java", tmp_path, {f"{JAVA_DIRECTORY}/QueueRoutes.java": routes})
    camel = (f"org.apache.camel:camel-{name}:4.22.3" for name in ("jms", "base64"))
    add_dependencies(root, *camel, get_pinned_coordinates("artemis-jakarta-client"))
    factory = 'new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory("tcp://broker.invalid:1")'
    component = f"org.apache.camel.component.jms.JmsComponent.jmsComponent({factory})"
    replace_in_file(root / MAIN_CLASS, "main.run(", f'main.bind("jms", {component}); main.run(')
    flow = f"""
id: queue-relay
routeFile: {JAVA_DIRECTORY}/QueueRoutes.java
from: jms:in
to: {{out: "jms:out"}}
examples:
  - name: encoded
    given: {{body: abc}}
    expect: {{out: [{{body: YWJj}}]}}
"""

    evidence = verify_flows(root, flow)

    assert_passed(evidence)
    assert evidence.endpoints["jms:out"] == "real: on embedded Artemis"
    assert (f"{JAVA_DIRECTORY}/QueueRoutes.java", 5, "marshal") in evidence.reached


@pytest.mark.extended
def test_startup_without_design_passes_only_if_routes_are_loaded(tmp_path):
    root = copy_project("main-java", tmp_path)

    def check_startup():
        evidence = run_verification(root, None, create_quiet_context(root))
        [check] = [check for check in evidence.checks if check.id == "startup"]
        return check.status, [finding.file for finding in evidence.findings]

    assert check_startup() == ("PASS", [])
    write_main_method(root, "new Main().run(arguments);")
    assert check_startup() == ("FAIL", [""])
    write_main_method(
        root, "var main = new Main(); main.configure().addRoutesBuilder(new HeartbeatRoute()); main.run();"
    )
    assert check_startup() == ("PASS", [ORDER_ROUTES])
