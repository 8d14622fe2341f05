"""Links, impact, dead routes and unused properties."""

import random

import pytest

from camel_kit_graph.analysis.impact import analyze_impact
from tests.support.graph_projects import (
    JAVA_FILE,
    PROPERTIES_FILE,
    XML_FILE,
    YAML_FILE,
    format_builder,
    format_pom,
    format_routes,
)

CODE_FILE = "src/main/java/Client.java"
GRADLE_BUILD = "plugins { id 'java' }\ndependencies { %s }\n"


def list_names(routes):
    return [route.name for route in routes]


def list_dead_routes(graph):
    return [route.name for route in graph.selected_routes if route.is_dead]


def format_client(statements, members=""):
    return f"class Client {{ ProducerTemplate template; {members}\nvoid run(String name) {{\n{statements} }} }}"


@pytest.mark.parametrize(
    ("target", "source", "is_linked"),
    [
        ("direct://a?block=false", "direct:a", True),
        ("direct:a", "seda:a", False),
        ("seda:{{name}}", "seda:orders?concurrentConsumers=2", True),
        ("{{uri}}", "kafka:other,orders?groupId=a", True),
        ("kafka:{{absent}}", "kafka:{{absent}}", True),
        ("jms:orders", "activemq:queue:orders", True),
        ("wmq:queue:orders", "wmq:queue:orders", True),
        ("jms:topic:orders", "jms:queue:orders", False),
        ("file:./out/?fileName=a", "master:lock:file://out", True),
        ("sftp://ann@host/out", "sftp://bob@host/out", True),
        ("sql:classpath:a.sql", "sql:classpath:a.sql", False),
        ("direct:order-${header.kind}", "direct:order-retail", True),
        ("direct:order-${header.kind}", "direct:invoice", False),
        ("direct:${header.kind}", "direct:invoice", False),
    ],
)
def test_routes_are_linked_through_shared_endpoint(create_graph, target, source, is_linked):
    routes = format_routes(sender=f"timer:a {target}", receiver=source)
    graph = create_graph({YAML_FILE: routes, PROPERTIES_FILE: "name=orders\nuri=kafka:${name}?brokers=a"})
    assert list_names(analyze_impact(graph, "receiver").feeders) == ["sender"] * is_linked


@pytest.mark.parametrize(
    "build_files",
    [
        {
            "pom.xml": format_pom("shop", modules=["app", "common", "other"]),
            "app/pom.xml": format_pom("app", dependencies=["common"]),
            "common/pom.xml": format_pom("common"),
            "other/pom.xml": format_pom("other"),
        },
        {
            "pom.xml": None,
            "settings.gradle": "include 'app', 'common', 'other'\n",
            "app/build.gradle": GRADLE_BUILD % "implementation project(':common')",
            "common/build.gradle": GRADLE_BUILD % "",
            "other/build.gradle": GRADLE_BUILD % "",
        },
    ],
    ids=["maven", "gradle"],
)
def test_direct_links_only_modules_that_run_together(create_graph, build_files):
    files = build_files | {
        f"app/{YAML_FILE}": format_routes(intake="timer:a direct:audit"),
        f"app/{PROPERTIES_FILE}": "topic=audits",
        f"common/{YAML_FILE}": format_routes(audit="direct:audit kafka:{{topic}}", orphan="direct:orphan"),
        f"other/{YAML_FILE}": format_routes(audit="direct:audit", report="kafka:audits"),
    }
    graph = create_graph(files)
    assert list_names(analyze_impact(graph, "intake").receivers) == ["common/audit", "report"]
    assert list_dead_routes(graph) == ["orphan", "other/audit"]
    assert not any(entry.is_unused for entry in graph.properties)
    assert list_dead_routes(create_graph(files, "common")) == ["orphan"]
    assert list_names(create_graph(files, "app").selected_routes) == ["intake"]


def test_impact_separates_feeders_callers_and_receivers(create_graph):
    routes = format_routes(
        poller="timer:a seda:intake",
        intake="seda:intake direct:price direct:store",
        price="direct:price kafka:prices",
        store="direct:store",
        report="kafka:prices seda:intake",
        unrelated="timer:b log:b",
    )
    rest = "- rest: {path: /orders, post: [{path: '{id}', to: 'direct:price'}]}\n"
    impact = analyze_impact(create_graph({YAML_FILE: routes + rest}), "price")
    assert list_names(impact.feeders) == ["intake", "poller", "report"]
    assert list_names(impact.callers) == ["intake"]
    assert list_names(impact.receivers) == ["report", "intake", "store"]
    assert [origin.label for origin in impact.origins] == ["POST /orders/{id}"]


def test_impact_includes_what_callers_send_to(create_graph):
    routes = format_routes(intake="timer:a direct:price direct:store", price="direct:price", store="direct:store")
    impact = analyze_impact(create_graph({YAML_FILE: routes}), "route=price")
    assert (impact.receivers, list_names(impact.later_receivers)) == ([], ["store"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pricing", ["by-field", "by-name"]),
        ("Rates", ["by-field", "by-name"]),
        ("tax.rate", ["by-field", "by-name"]),
        ("Rates.java", ["by-field", "by-name"]),
        ("Stamp", ["by-class"]),
        ("pool", ["by-option"]),
        ("db.url", ["by-option"]),
        ("base", ["by-class"]),
        ("camel.component.kafka.brokers", ["by-name"]),
        ("kafka://prices", ["by-name"]),
    ],
)
def test_impact_finds_users_of_bean_property_endpoint_and_file(create_graph, name, expected):
    statements = (
        'from("timer:a").routeId("by-field").process(exchange -> calculator.apply(exchange));\n'
        'from("timer:b").routeId("by-class").process(new Stamp()).to("file:{{outbox}}");'
    )
    files = {
        JAVA_FILE: format_builder(statements, members="@Autowired Pricing calculator;"),
        "src/main/java/Pricing.java": "@Component class Pricing { @Autowired Rates rates; }",
        "src/main/java/Rates.java": '@Service class Rates { @Value("${tax.rate}") int rate; }',
        "src/main/java/Stamp.java": "class Stamp {}",
        "src/main/resources/beans.xml": '<beans><bean id="pool" class="a.Pool">'
        '<property name="url" value="${db.url}"/></bean></beans>',
        YAML_FILE: format_routes(
            **{"by-name": "timer:c bean:pricing kafka:prices", "by-option": "sql:a?dataSource=#pool"}
        ),
        PROPERTIES_FILE: "tax.rate=1\ndb.url=a\nbase=/data\noutbox={{base}}/out\ncamel.component.kafka.brokers=a",
    }
    assert list_names(analyze_impact(create_graph(files), name).routes) == expected


def test_code_is_origin_of_route_that_its_constant_names(create_graph):
    files = {
        YAML_FILE: format_routes(a="direct:a", b="direct:b"),
        CODE_FILE: format_client(
            "template.sendBody(URI, 1);\ntemplate.sendBody(com.acme.Other.URI, 1);",
            'static final String URI = "direct:a";',
        ),
        "src/main/java/Other.java": 'class Other { static final String URI = "direct:b"; }',
    }
    graph = create_graph(files)
    assert [[origin.target.line for origin in analyze_impact(graph, name).origins] for name in "ab"] == [[3], [4]]


def test_dead_routes_include_those_that_only_dead_routes_call(create_graph):
    statements = (
        'onException(Exception.class).to("direct:errors");\n'
        'from("timer:a").routeId("live").to(USED); // .to("direct:first")\n'
        'from(USED).routeId("used").log("a"); from(UNUSED).routeId("unused").log("a");'
    )
    constants = 'static final String USED = "direct:used"; static final String UNUSED = "direct:unused";'
    files = {
        JAVA_FILE: format_builder(statements, members=constants),
        YAML_FILE: format_routes(
            errors="direct:errors", first="direct:first seda:second", second="seda:second direct:first"
        ),
        "src/test/java/Client.java": format_client('template.sendBody("direct:first", 1);'),
        CODE_FILE: format_client('template.sendBody("direct:used", 1); template.sendBody("log:" + name, 1);'),
    }
    assert list_dead_routes(create_graph(files)) == ["unused", "first", "second"]


@pytest.mark.parametrize(
    "files",
    [
        {CODE_FILE: format_client('template.requestBody("direct:target", 1);')},
        {CODE_FILE: format_client("template.sendBody(Client.URI, 1);", 'static final String URI = "direct:target";')},
        {CODE_FILE: format_client("template.sendBody(name, 1);")},
        {
            CODE_FILE: format_client("template.sendBody(URI, 1);", 'static final String URI = SCHEME + "target";'),
            "src/main/java/Other.java": 'class Other { static final String URI = "direct:other"; }',
        },
        {CODE_FILE: format_client('template.to("direct:" + name).send();')},
        {CODE_FILE: format_client("", '@Produce("direct:target") ProducerTemplate other;')},
        {CODE_FILE: 'class Client { static final String URI = "direct:target";\nObject a = new Library(URI); }'},
        {CODE_FILE: "class Client { @RecipientList String route(String body) { return body; } }"},
        {JAVA_FILE: format_builder('from("timer:a").to(getUri());')},
        {JAVA_FILE: format_builder('from("timer:a").recipientList(header("next"));')},
        {JAVA_FILE: format_builder('from("timer:a").toD("${header.next}");')},
        {JAVA_FILE: format_builder('from("timer:a").to("{{set.by.environment}}");')},
        {
            JAVA_FILE: format_builder('from("timer:a").to("direct:{{name:other}}");'),
            PROPERTIES_FILE: "%prod.name=target",
        },
        {JAVA_FILE: format_builder('from("timer:a").saga().compensation("direct:target").log("a");')},
        {JAVA_FILE: format_builder('errorHandler(deadLetterChannel("direct:target")); from("timer:a").log("a");')},
        {JAVA_FILE: format_builder('rest("/a").get().to("direct:target");')},
        {XML_FILE: '<rest><openApi specification="https://example.org/a.json"/></rest>'},
        {XML_FILE: '<beans><bean id="a" class="a.Library"><property name="uri" value="direct:target"/></bean></beans>'},
        {XML_FILE: '<routes><route><from uri="timer:a"></routes>'},
        {"src/main/kotlin/Client.kt": "class Client(val template: ProducerTemplate)"},
        {PROPERTIES_FILE: "library.uri=direct:target"},
        {"pom.xml": format_pom("shop", dependencies=["not-on-disk"])},
    ],
)
def test_route_is_not_dead_if_anything_could_call_it(create_graph, files):
    assert list_dead_routes(create_graph({YAML_FILE: format_routes(target="direct:target")})) == ["target"]
    assert list_dead_routes(create_graph(files)) == []


@pytest.mark.parametrize("seed", range(5))
def test_dead_routes_are_exactly_the_unreachable_ones_in_random_project(create_graph, seed):
    generator = random.Random(seed)
    targets = {index: generator.sample(range(30), generator.randrange(3)) for index in range(30)}
    sources = {index: f"{generator.choice(['timer', 'direct', 'direct', 'seda'])}:r{index}" for index in targets}
    reachable = {index for index, source in sources.items() if source.startswith("timer")}
    for _ in targets:
        reachable |= {target for index in reachable for target in targets[index]}
    routes = {f"r{index}": " ".join(sources[other] for other in (index, *targets[index])) for index in targets}
    graph = create_graph({YAML_FILE: format_routes(**routes)})
    assert list_dead_routes(graph) == [f"r{index}" for index in targets if index not in reachable]


@pytest.mark.parametrize(
    "files",
    [
        {YAML_FILE: format_routes(a="timer:a?period={{shop.max-count:5}}")},
        {CODE_FILE: 'class Client { @Value("${shop.maxCount}") int count; }'},
        {CODE_FILE: '@ConfigurationProperties(prefix = "shop") class Client {}'},
        {CODE_FILE: "@ConfigMapping(prefix = Names.SHOP) interface Client {}"},
        {CODE_FILE: 'class Client { Object a = read("shop." + name); }'},
        {CODE_FILE: 'class Client { Object a = read(PREFIX + ".max-count"); }'},
        {CODE_FILE: "class Client { Object a = environment.getProperty(name); }"},
        {YAML_FILE: format_routes(a="timer:a?period={{shop.{{name}}}}")},
        {YAML_FILE: format_routes(a="timer:a log:${properties:${header.key}}")},
        {"src/main/resources/logback-spring.xml": '<a><springProperty source="shop.max-count"/></a>'},
        {"src/main/resources/application-prod.properties": "server.limit=${shop.max-count}"},
        {"pom.xml": format_pom("app").replace("camel-main", "shop-spring-boot-starter")},
    ],
)
def test_property_is_not_unused_if_anything_could_read_it(create_graph, files):
    properties = {
        "pom.xml": format_pom("app"),
        PROPERTIES_FILE: "shop.max-count=1\nserver.port=1\nquarkus.a=1\ncamel.main.name=a",
        JAVA_FILE: format_builder('from("timer:a").routeId("shop").log("a"); // {{shop.max-count}}'),
    }
    assert [entry.key for entry in create_graph(properties).properties if entry.is_unused] == ["shop.max-count"]
    assert not any(entry.is_unused for entry in create_graph(properties | files).properties)
