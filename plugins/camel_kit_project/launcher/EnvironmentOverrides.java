package com.example.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Converts environment variables to properties. Camel Main's own conversion matches no component, data format or
 * language, and drops every name that ends in _PORT, which it assumes to be a Kubernetes service link. Quarkus reads
 * CLIENT_ID as client.id, unless it has the property client-id.
 */
final class EnvironmentOverrides {
    private static final Set<String> CATALOG_GROUPS = Set.of("component", "dataformat", "language");
    private static final Set<String> FLAT_GROUPS = Set.of("main", "server", "management", "rest", "health");

    private EnvironmentOverrides() {}

    /** Returns the properties that the variables in {@code environment} set, by key. */
    static Map<String, String> collect(Map<String, String> environment) throws IOException {
        Map<String, List<String>> packagedKeys = readPackagedProperties().stringPropertyNames().stream()
                .collect(Collectors.groupingBy(EnvironmentOverrides::normalizeName));
        Map<String, String> overrides = new HashMap<>();
        environment.forEach((variable, value) -> {
            // Camel itself looks up the variable for any other key, when it resolves a placeholder.
            if (variable.startsWith("CAMEL_") && !isServiceLink(variable, value)) {
                List<String> keys = packagedKeys.get(normalizeName(variable));
                (keys == null ? convertToKeys(variable) : keys).forEach(key -> overrides.put(key, value));
            }
        });
        return overrides;
    }

    /** Returns whether Kubernetes has set {@code variable} to describe a service. */
    private static boolean isServiceLink(String variable, String value) {
        return variable.matches(".*_(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT_\\d+_(TCP|UDP|SCTP).*)")
                || variable.endsWith("_PORT") && value.matches("(tcp|udp|sctp)://.*");
    }

    /** Returns the key for {@code variable}, or none if it configures a component that the application lacks. */
    private static List<String> convertToKeys(String variable) {
        List<String> words = List.of(variable.toLowerCase(Locale.ROOT).split("_"));
        if (words.size() < 3) {
            return List.of();
        }
        String group = words.get(1);
        if (!CATALOG_GROUPS.contains(group)) {
            String separator = FLAT_GROUPS.contains(group) ? "-" : ".";
            return List.of("camel." + group + "." + String.join(separator, words.subList(2, words.size())));
        }
        // The longest name wins: CAMEL_COMPONENT_NETTY_HTTP_* configures netty-http, not netty.
        for (int endIndex = words.size() - 1; endIndex > 2; endIndex--) {
            String name = String.join("-", words.subList(2, endIndex));
            String descriptor = "/META-INF/services/org/apache/camel/" + group + "/" + name;
            if (EnvironmentOverrides.class.getResource(descriptor) != null) {
                String option = String.join("-", words.subList(endIndex, words.size()));
                return List.of("camel." + group + "." + name + "." + option);
            }
        }
        System.err.println(variable + " is ignored: the application has no such " + group);
        return List.of();
    }

    private static String normalizeName(String name) {
        return name.replaceAll("[^A-Za-z0-9]", "").toLowerCase(Locale.ROOT);
    }

    static Properties readPackagedProperties() throws IOException {
        Properties properties = new Properties();
        try (InputStream input = EnvironmentOverrides.class.getResourceAsStream("/application.properties")) {
            if (input != null) {
                properties.load(input);
            }
        }
        return properties;
    }
}
