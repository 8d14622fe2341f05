package com.example.launcher;

import io.quarkus.runtime.Quarkus;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.io.IOException;

/** Starts the application on Quarkus. The POM names this class: with QuarkusMain, Camel would not start in tests. */
public final class QuarkusLauncher {
    private QuarkusLauncher() {}

    public static void main(String[] arguments) throws IOException {
        EnvironmentOverrides.collect(System.getenv()).forEach(System.getProperties()::putIfAbsent);
        Deployment.forwardServerAddress("quarkus.http.host", "quarkus.http.port");
        // Quarkus has not read its configuration yet, and would fail at the first missing variable that it uses.
        SmallRyeConfig config = new SmallRyeConfigBuilder()
                .addDefaultInterceptors()
                .addDefaultSources()
                .withProfile(
                        System.getProperty("quarkus.profile", System.getenv().getOrDefault("QUARKUS_PROFILE", "prod")))
                .build();
        Deployment deployment = new Deployment();
        deployment.checkVariables(key -> config.getConfigValue(key).hasProblems());
        deployment.startManagementServer(
                config.getConfigValue("quarkus.management.port").getValue());
        Quarkus.run(arguments);
    }
}
