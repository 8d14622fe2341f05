package com.example.launcher;

import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.CamelContextTracker;

/** Adds the start-up check, the management server and the shutdown deadline. Create it before Camel's context. */
final class Deployment extends CamelContextTracker {
    /** The time that the process may run after Camel's shutdown timeout has expired. */
    private static final Duration FORCED_SHUTDOWN_TIMEOUT = Duration.ofSeconds(7);

    private static final int CONFIGURATION_EXIT_CODE = 78;
    private static final int SIGTERM_EXIT_CODE = 143;

    private final String managementPort = System.getenv().getOrDefault("MANAGEMENT_PORT", "");
    private final RouteMetrics metrics = new RouteMetrics();
    private volatile CamelContext camelContext;

    Deployment() {
        open();
        Runtime.getRuntime().addShutdownHook(new Thread(this::startShutdownDeadline));
    }

    @Override
    public void contextCreated(CamelContext created) {
        if (camelContext == null) {
            camelContext = created;
            if (!managementPort.isEmpty()) {
                created.addRoutePolicyFactory(metrics);
            }
        }
    }

    /** Sets the system properties {@code hostKey} and {@code portKey} from CAMEL_SERVER_HOST and CAMEL_SERVER_PORT. */
    static void forwardServerAddress(String hostKey, String portKey) {
        String host = System.getenv().getOrDefault("CAMEL_SERVER_HOST", "");
        String port = System.getenv().getOrDefault("CAMEL_SERVER_PORT", "");
        if (!host.isEmpty()) {
            System.getProperties().putIfAbsent(hostKey, host);
        }
        if (!port.isEmpty() && !port.contains("://")) { // Kubernetes sets a URL for a service named camel-server
            System.getProperties().putIfAbsent(portKey, port);
        }
    }

    /** Exits if a required variable is missing. {@code isUnresolvable} tests the key of a property. */
    void checkVariables(Predicate<String> isUnresolvable) {
        List<String> missing = RequiredVariables.listMissing(isUnresolvable);
        if (!missing.isEmpty()) {
            exitWithError("Required environment variables are not set: " + String.join(", ", missing));
        }
    }

    /** Starts the server, unless MANAGEMENT_PORT is unset or is {@code runtimePort}, which the runtime itself serves. */
    void startManagementServer(String runtimePort) {
        if (managementPort.isEmpty() || managementPort.equals(runtimePort)) {
            return;
        }
        String host = System.getenv().getOrDefault("MANAGEMENT_HOST", "");
        try {
            new ManagementServer(() -> camelContext, metrics).start(host, Integer.parseInt(managementPort));
        } catch (Exception error) {
            exitWithError("Cannot listen on MANAGEMENT_PORT=" + managementPort + ": " + error);
        }
    }

    private static void exitWithError(String message) {
        System.err.println(message);
        System.exit(CONFIGURATION_EXIT_CODE);
    }

    /** Halts the JVM if it outlives the shutdown timeout, as it does when a client blocks while it is closed. */
    private void startShutdownDeadline() {
        if (camelContext == null) {
            return;
        }
        var strategy = camelContext.getShutdownStrategy();
        long timeoutMillis = strategy.getTimeUnit().toMillis(strategy.getTimeout());
        Duration deadline = FORCED_SHUTDOWN_TIMEOUT.plusMillis(timeoutMillis);
        Thread watchdog = new Thread(() -> haltAfter(deadline), "shutdown-deadline");
        watchdog.setDaemon(true);
        watchdog.start();
    }

    private static void haltAfter(Duration deadline) {
        try {
            Thread.sleep(deadline.toMillis());
            System.err.println("The shutdown did not complete within " + deadline.toSeconds() + " s; halting");
            Runtime.getRuntime().halt(SIGTERM_EXIT_CODE);
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
        }
    }
}
