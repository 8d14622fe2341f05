"""Projects in all three DSLs, small or of any size, for the graph's tests and benchmark."""

import json
import random

from tests.support import write_files

YAML_FILE = "src/main/resources/camel/a.camel.yaml"
XML_FILE = "src/main/resources/camel/b.xml"
JAVA_FILE = "src/main/java/Routes.java"
PROPERTIES_FILE = "src/main/resources/application.properties"
ROUTES_PER_FILE = 7
DOMAINS = ("order", "invoice", "payment", "shipment", "customer", "catalog", "refund", "stock", "loyalty", "claim")
REGIONS = ("retail", "export", "online", "partner", "outlet", "fleet")
STAGES = ("intake", "validate", "enrich", "price", "store", "notify", "archive")
MODULES = ("common", "sales", "finance", "logistics")


def format_pom(artifact, *, modules=(), dependencies=(), version="4.22.3"):
    """Return a POM of the group `com.acme`. `modules` and `dependencies` are artifacts of that group."""
    coordinates = [("org.apache.camel", "camel-main", version), *(("com.acme", name, "1") for name in dependencies)]
    entries = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{release}</version></dependency>"
        for group, name, release in coordinates
    )
    listed = "".join(f"<module>{name}</module>" for name in modules)
    body = (
        f"<packaging>pom</packaging><modules>{listed}</modules>"
        if modules
        else f"<dependencies>{entries}</dependencies>"
    )
    return (
        f"<project><groupId>com.acme</groupId><artifactId>{artifact}</artifactId><version>1</version>{body}</project>"
    )


def write_large_project(root, route_count, *, is_multi_module=True):
    """Write a project of `route_count` routes: an audit route, and files of up to seven routes that call each other."""
    generator = random.Random(route_count)
    prefixes = [f"{name}/" if is_multi_module else "" for name in MODULES]
    files = {"pom.xml": format_pom("shop", modules=MODULES if is_multi_module else ())}
    for name in MODULES if is_multi_module else ():
        files[f"{name}/pom.xml"] = format_pom(name, dependencies=["common"] * (name != "common"))
    files[f"{prefixes[0]}src/main/resources/camel/audit.camel.yaml"] = _format_yaml(
        [("audit", "direct:audit", ["jdbc:auditDatabase"])], ""
    )
    names = []
    for index, first in enumerate(range(1, route_count, ROUTES_PER_FILE)):
        region, cycle = REGIONS[index // len(DOMAINS) % len(REGIONS)], index // (len(DOMAINS) * len(REGIONS))
        name, prefix = f"{region}-{DOMAINS[index % len(DOMAINS)]}{cycle or ''}", prefixes[1 + index % 3]
        upstream = generator.choice(names[-8:]) if names and generator.random() < 0.6 else ""
        routes = _list_routes(name, upstream, generator)[: route_count - first]
        names.append(name)
        class_name = name.title().replace("-", "")
        bean, package = f"{region}{class_name[len(region) :]}Service", f"{prefix}src/main/java/com/acme/{region}"
        files[f"{package}/{class_name}Service.java"] = _format_service(region, class_name, name)
        if index % 5 < 3:
            files[f"{package}/{class_name}Routes.java"] = _format_java(routes, bean, region, class_name)
        else:
            suffix, formatter = (".xml", _format_xml) if index % 5 == 3 else (".camel.yaml", _format_yaml)
            files[f"{prefix}src/main/resources/camel/{name}{suffix}"] = formatter(routes, bean)
        properties = f"{prefix}src/main/resources/application.properties"
        files[properties] = files.get(properties, "") + f"{name}.topic={name}.done\n{name}.limit=100\n"
    return write_files(root, files)


def _list_routes(name, upstream, generator):
    """Return the id, the source and the targets of each route of the file `name`."""
    source = f"kafka:{upstream}.done" if upstream else generator.choice([f"jms:queue:{name}", f"file:inbox/{name}"])
    targets = {
        "intake": [f"direct:{name}-validate", f"direct:{name}-enrich", f"direct:{name}-store", "direct:audit"],
        "validate": [f"validator:{name}.xsd"],
        "enrich": [f"https://{name}.example.org/details", f"direct:{name}-price"],
        "price": [],
        "store": [
            f"sql:classpath:{name}.sql",
            f"seda:{name}-notify",
            *[f"seda:{name}-archive"] * (generator.random() < 0.9),
        ],
        "notify": [f"kafka:{{{{{name}.topic}}}}"],
        "archive": [f"file:archive/{name}"],
    }
    sources = {"intake": source, "notify": f"seda:{name}-notify", "archive": f"seda:{name}-archive"}
    return [(f"{name}-{stage}", sources.get(stage, f"direct:{name}-{stage}"), targets[stage]) for stage in STAGES]


def _format_java(routes, bean, package, class_name):
    statements = "\n".join(
        f'        from("{source}").routeId("{route_id}")\n'
        f'            .log("{route_id}: ${{header.key}}")\n'
        '            .process(exchange -> exchange.getMessage().removeHeader("trace"))\n'
        f'            .bean("{bean}", "apply")' + "".join(f'\n            .to("{uri}")' for uri in targets) + ";\n"
        for route_id, source, targets in routes
    )
    return (
        f"package com.acme.{package};\n\nimport org.apache.camel.builder.RouteBuilder;\n\n"
        f"public class {class_name}Routes extends RouteBuilder {{\n    @Override\n    public void configure() {{\n"
        f"{statements}    }}\n}}\n"
    )


def _format_service(package, class_name, name):
    return (
        f"package com.acme.{package};\n\n@org.apache.camel.BindToRegistry\npublic class {class_name}Service {{\n"
        f'    @org.apache.camel.PropertyInject("{name}.limit")\n    int limit;\n\n'
        "    public String apply(String body) {\n        return body.substring(0, limit);\n    }\n}\n"
    )


def _format_xml(routes, bean):
    elements = "".join(
        f'  <route id="{route_id}">\n    <from uri="{source}"/>\n    <bean ref="{bean}" method="apply"/>\n'
        + "".join(f'    <to uri="{uri}"/>\n' for uri in targets)
        + "  </route>\n"
        for route_id, source, targets in routes
    )
    return f"<routes>\n{elements}</routes>\n"


def _format_yaml(routes, bean):
    return "".join(
        f'- route:\n    id: {route_id}\n    from:\n      uri: "{source}"\n      steps:\n'
        + f"        - bean: {{ref: {bean}}}\n" * bool(bean)
        + "".join(f'        - to: "{uri}"\n' for uri in targets)
        for route_id, source, targets in routes
    )


def format_builder(statements, *, members="", name="Routes"):
    """Return a Java route builder whose `configure` has `statements` from line 3 on."""
    return (
        f"import org.apache.camel.builder.RouteBuilder; public class {name} extends RouteBuilder {{ {members}\n"
        f"public void configure() {{\n{statements}\n}} }}\n"
    )


def format_routes(**routes):
    """Return YAML with a route on each line. Each keyword is an id, with the source and the targets in one text."""
    lines = []
    for route_id, uris in routes.items():
        source, *targets = uris.split()
        steps = [{"toD" if "${" in uri else "to": uri} for uri in targets]
        lines.append(f"- route: {json.dumps({'id': route_id, 'from': {'uri': source, 'steps': steps}})}\n")
    return "".join(lines)
