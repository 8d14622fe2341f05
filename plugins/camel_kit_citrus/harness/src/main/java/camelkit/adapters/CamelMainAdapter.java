package camelkit.adapters;

import camelkit.core.ApplicationProperties;
import camelkit.core.HarnessConfig;
import camelkit.spi.ProcessAdapter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.main.Main;
import org.apache.camel.main.SimpleMainShutdownStrategy;

/** Starts the application's own main class if it has one, and otherwise Camel Main with its properties. */
final class CamelMainAdapter implements ProcessAdapter {
    private final HarnessConfig config = new HarnessConfig();
    private Main main;
    private MainClassRunner runner;

    @Override
    public CamelContext start(
            List<String> routeFiles, Map<String, String> properties, Consumer<CamelContext> instrument)
            throws Exception {
        if (!config.getMainClass().isEmpty()) {
            runner = new MainClassRunner(buildProcessProperties(routeFiles, properties), instrument);
            Map<String, String> arguments = new TreeMap<>(config.getSection("application.argument."));
            return runner.start(config.getMainClass(), List.copyOf(arguments.values()));
        }
        main = new Main() {
            @Override
            protected CamelContext createCamelContext() {
                CamelContext camelContext = super.createCamelContext();
                camelContext.setApplicationContextClassLoader(
                        Thread.currentThread().getContextClassLoader());
                instrument.accept(camelContext);
                return camelContext;
            }
        };
        main.setShutdownStrategy(new SimpleMainShutdownStrategy());
        buildProcessProperties(routeFiles, properties).forEach(main::addOverrideProperty);
        main.start();
        return main.getCamelContext();
    }

    @Override
    public Map<String, String> buildProcessProperties(List<String> routeFiles, Map<String, String> properties) {
        Map<String, String> options = new HashMap<>();
        boolean hasMainClass = !config.getMainClass().isEmpty(); // whose code may set any option
        if (hasMainClass) {
            options.put("camel.main.routesReloadEnabled", "false");
            options.put("camel.main.durationMaxMessages", "0");
            options.put("camel.main.durationMaxIdleSeconds", "0");
            options.put("camel.routecontroller.enabled", "false");
        } else {
            options.put(
                    "camel.main.routesIncludePattern", routeFiles.isEmpty() ? "false" : String.join(",", routeFiles));
        }
        options.put("camel.main.sourceLocationEnabled", "true");
        if (hasMainClass
                || ApplicationProperties.load().keySet().stream().anyMatch(key -> key.startsWith("camel.server."))) {
            options.put("camel.server.host", HarnessConfig.LOOPBACK);
            options.put("camel.server.port", properties.get("camelkit.http.port"));
        }
        if (hasMainClass || ApplicationProperties.load().containsKey("camel.management.enabled")) {
            options.put("camel.management.enabled", "false");
        }
        Map<String, String> values = new HashMap<>(properties);
        values.putAll(options);
        // The application may write a key in camel case or in dash case.
        options.forEach(
                (key, value) -> values.put(key.replaceAll("([A-Z])", "-$1").toLowerCase(Locale.ROOT), value));
        return values;
    }

    @Override
    public String findMainClass() {
        if (config.getMainClass().isEmpty()) {
            return Main.class.getName();
        }
        return config.getSection("application.argument.").isEmpty() ? config.getMainClass() : "";
    }

    @Override
    public void stop() throws InterruptedException {
        if (runner != null) {
            runner.stop();
            return;
        }
        main.stop();
        if (main.getCamelContext() != null) {
            main.getCamelContext().stop();
        }
    }
}
