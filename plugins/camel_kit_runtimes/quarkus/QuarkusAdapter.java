package camelkit.adapters;

import camelkit.core.ApplicationProperties;
import camelkit.core.HarnessConfig;
import camelkit.core.Unchecked;
import camelkit.spi.ProcessAdapter;
import camelkit.spi.RuntimeAdapter;
import io.quarkus.bootstrap.app.StartupAction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.CamelContextTracker;

/**
 * Starts the project's Quarkus application. As in Quarkus's dev mode, each start gets a new class loader whose parent
 * holds the libraries. The harness runs in that parent, where it sees the same Camel classes as the application.
 */
final class QuarkusAdapter implements ProcessAdapter {
    /** Set by {@link QuarkusBuild} on the copy of this class that the library class loader has loaded. */
    private static Callable<StartupAction> startupFactory;

    private StartupAction startup;
    private AutoCloseable runningApplication;
    private CamelContext camelContext;

    @Override
    public ClassLoader getHarnessClassLoader() {
        return Unchecked.call(QuarkusBuild::buildIfChanged);
    }

    @Override
    public CamelContext start(
            List<String> routeFiles, Map<String, String> properties, Consumer<CamelContext> instrument)
            throws Exception {
        Map<String, String> values = buildOverrides(routeFiles, properties, "test-");
        startup = startupFactory.call();
        startup.overrideConfig(values);
        replaceContextClassLoaders(QuarkusAdapter.class.getClassLoader(), startup.getClassLoader());
        try (CamelContextTracker tracker = new CamelContextTracker() {
            @Override
            public void contextCreated(CamelContext created) {
                camelContext = created;
                instrument.accept(created);
            }
        }) {
            tracker.open();
            runningApplication = startup.run();
        }
        return camelContext;
    }

    @Override
    public Map<String, String> buildProcessProperties(List<String> routeFiles, Map<String, String> properties) {
        return buildOverrides(routeFiles, properties, "");
    }

    /** @param portPrefix what precedes "port" in the keys of the ports that Quarkus uses in its launch mode */
    private static Map<String, String> buildOverrides(
            List<String> routeFiles, Map<String, String> properties, String portPrefix) {
        Map<String, String> values = new HashMap<>(RuntimeAdapter.escapeExpressions(
                properties, ApplicationProperties.load().keySet()));
        // The second would log at each stop that an earlier stop has removed the Dev UI's directory.
        for (String logger : List.of("org.citrusframework", "io.quarkus.vertx.http.runtime.webjar")) {
            values.put("quarkus.log.category.\"" + logger + "\".level", "OFF");
        }
        String routes = routeFiles.isEmpty() ? "false" : String.join(",", routeFiles);
        values.put("camel.main.routes-include-pattern", routes);
        values.put("camel.main.routesIncludePattern", routes);
        values.put("camel.main.source-location-enabled", "true");
        if (QuarkusAdapter.class.getResource("/io/quarkus/vertx/http/runtime/VertxHttpRecorder.class") != null) {
            values.put("quarkus.http.host", HarnessConfig.LOOPBACK);
            values.put("quarkus.http." + portPrefix + "port", RuntimeAdapter.selectServerPort(properties));
            values.put("quarkus.http." + portPrefix + "ssl-port", "0");
            values.put("quarkus.management.host", HarnessConfig.LOOPBACK);
            values.put("quarkus.management." + portPrefix + "port", "0");
        }
        return values;
    }

    /** Only Quarkus's build creates the classes that start the application. */
    @Override
    public String findMainClass() {
        return "";
    }

    @Override
    public void stop() throws Exception {
        if (startup != null) {
            try {
                (runningApplication != null ? runningApplication : (AutoCloseable) startup.getClassLoader()).close();
            } finally {
                replaceContextClassLoaders(startup.getClassLoader(), QuarkusAdapter.class.getClassLoader());
            }
        }
    }

    /** The harness's threads outlive a restart, and must find the classes of the application that now runs. */
    private static void replaceContextClassLoaders(ClassLoader from, ClassLoader to) {
        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getContextClassLoader() == from)
                .forEach(thread -> thread.setContextClassLoader(to));
    }
}
