package camelkit.spi;

import camelkit.core.ApplicationProperties;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;

/** Starts and stops the application on one runtime. Each start uses a new instance. */
public interface RuntimeAdapter {
    /**
     * Starts the application, and returns its Camel context.
     *
     * @param routeFiles the locations to load, such as {@code classpath:camel/orders.camel.yaml}
     * @param properties overrides of the application's properties
     * @param instrument must be called once, before any route is loaded or any endpoint is created
     */
    CamelContext start(List<String> routeFiles, Map<String, String> properties, Consumer<CamelContext> instrument)
            throws Exception;

    /** Stops the application. Also called after {@link #start} has failed. */
    void stop() throws Exception;

    /** Returns the port of the REST sources. {@code suggestedPort} is the property {@code camelkit.http.port}. */
    default int getHttpPort(int suggestedPort) {
        return suggestedPort;
    }

    /** Returns the port for the runtime's HTTP server: "0" if another component serves REST on the test's port. */
    static String selectServerPort(Map<String, String> properties) {
        String component = ApplicationProperties.load().getOrDefault("camel.rest.component", "");
        return component.matches("netty-http|jetty|undertow") ? "0" : properties.get("camelkit.http.port");
    }

    /** Returns the loader in which a Maven build loads the harness, so that it sees the application's Camel classes. */
    default ClassLoader getHarnessClassLoader() {
        return RuntimeAdapter.class.getClassLoader();
    }

    /**
     * Escapes each placeholder in {@code properties} that names no property, such as a Simple expression. For
     * runtimes that resolve placeholders with a dollar sign themselves.
     */
    static Map<String, String> escapeExpressions(Map<String, String> properties, Set<String> applicationKeys) {
        Pattern expression = Pattern.compile("(?<!\\\\)\\$\\{(?=([^{}:]*))");
        Map<String, String> escaped = new HashMap<>(properties);
        escaped.replaceAll((key, value) -> expression
                .matcher(value)
                .replaceAll(match -> applicationKeys.contains(match.group(1)) || properties.containsKey(match.group(1))
                        ? "$0"
                        : "\\\\$0"));
        return escaped;
    }
}
