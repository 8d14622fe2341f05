"""Finding the properties that neither the project's files nor a framework can read."""

from camel_kit_graph.reading.text_scan import list_key_words, normalize_key
lazy from camel_kit_graph.model import Module, Property
lazy from camel_kit_graph.reading.project import ProjectReader

# The first segments of the keys that a runtime or a common library reads, other than the words in a library's name.
_FRAMEWORK_NAMESPACES = frozenset(
    {"camel", "spring", "quarkus", "server", "management", "logging", "log4j", "log4j2", "logback", "info", "debug"}
    | {"trace", "mp", "smallrye", "microprofile", "java", "javax", "jakarta", "jdk", "sun", "org", "com", "io", "net"}
    | {"http", "https", "jbang", "jkube", "jasypt", "springdoc", "springfox", "hibernate", "mybatis", "cxf", "hawtio"}
    | {"jolokia", "kafka", "artemis", "activemq", "amqphub", "ibm", "solace", "aws", "azure", "gcp", "cloud", "eureka"}
    | {"otel", "opentracing", "resilience4j", "keycloak", "narayana", "atomikos", "infinispan", "vertx", "sentry"}
    | {
        "feign",
        "ribbon",
        "hystrix",
        "security",
        "endpoints",
        "banner",
        "flyway",
        "liquibase",
        "grpc",
        "citrus",
        "config",
    }
)
_GENERIC_WORDS = frozenset({"api", "app", "client", "core", "service", "file", "timer", "main", "data", "common"})


def mark_unused_properties(project: ProjectReader) -> None:
    """Set `is_unused` on each property of `project` that nothing mentions and that no opaque code could read."""
    for entry in project.graph.properties:
        if not entry.routes and not entry.beans and not _belongs_to_framework(entry):
            entry.is_unused = not any(_may_read(peer, entry.key, project) for peer in entry.file.module.peers)


def _belongs_to_framework(entry: Property) -> bool:
    namespace = normalize_key(entry.key).partition(".")[0]
    is_library_name = any(namespace in peer.dependency_words for peer in entry.file.module.peers)
    is_library_file = not entry.file.path.name.startswith(("application", "microprofile-config"))
    return (
        namespace in _FRAMEWORK_NAMESPACES
        or (is_library_name and namespace not in _GENERIC_WORDS)
        or "/mp-" in entry.key
        or is_library_file  # the code that names such a file may pass it on as a whole
    )


def _may_read(module: Module, key: str, project: ProjectReader) -> bool:
    mentions, normalized_key = project.mentions[module], normalize_key(key)
    return (
        module.has_unknown_code
        or module in project.unreadable_modules
        or not mentions.words.isdisjoint(list_key_words(key))
        or normalized_key.startswith(tuple(mentions.key_prefixes))
        or normalized_key.endswith(tuple(mentions.key_suffixes))
    )
