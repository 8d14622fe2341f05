package com.example.launcher;

import org.apache.camel.CamelContext;
import org.apache.camel.main.Main;

/** Starts the application on Camel Main. */
public final class MainLauncher {
    private MainLauncher() {}

    public static void main(String[] arguments) {
        enableLogTimestamps();
        int exitCode = 1;
        try {
            exitCode = createMain(new Deployment()).run(arguments);
        } catch (Throwable error) {
            error.printStackTrace();
        }
        System.exit(exitCode); // a component may have left a thread running
    }

    private static Main createMain(Deployment deployment) throws Exception {
        Main main = new Main() {
            @Override
            protected CamelContext createCamelContext() {
                CamelContext context = super.createCamelContext();
                NestedJarScanning.install(context);
                return context;
            }

            @Override
            protected void postProcessCamelContext(CamelContext context) throws Exception {
                try {
                    super.postProcessCamelContext(context);
                } finally {
                    // Camel fails at the first missing variable that it uses. This names all of them.
                    deployment.checkVariables(key -> isUnresolvable(context, key));
                }
                deployment.startManagementServer(getCamelManagementPort(context));
            }
        };
        main.configure().setAutoConfigurationLogSummary(false); // it would list values from the environment
        main.configure().setAutoConfigurationEnvironmentVariablesEnabled(false);
        EnvironmentOverrides.collect(System.getenv()).forEach(main::addOverrideProperty);
        if (!EnvironmentOverrides.readPackagedProperties().containsKey("camel.server.enabled")) {
            Deployment.forwardServerAddress("camel.rest.host", "camel.rest.port"); // Netty serves REST
        }
        return main;
    }

    /** Returns the port of Camel's own management server, or "" if the application does not enable it. */
    private static String getCamelManagementPort(CamelContext context) {
        boolean isEnabled =
                Boolean.parseBoolean(context.resolvePropertyPlaceholders("{{camel.management.enabled:false}}"));
        return isEnabled ? context.resolvePropertyPlaceholders("{{camel.management.port:9876}}") : "";
    }

    private static boolean isUnresolvable(CamelContext context, String key) {
        try {
            context.resolvePropertyPlaceholders("{{" + key + ":}}");
            return false;
        } catch (IllegalArgumentException error) {
            return true;
        }
    }

    private static void enableLogTimestamps() {
        if (MainLauncher.class.getResource("/simplelogger.properties") == null) {
            System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showDateTime", "true");
            System.getProperties().putIfAbsent("org.slf4j.simpleLogger.dateTimeFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
        }
    }
}
