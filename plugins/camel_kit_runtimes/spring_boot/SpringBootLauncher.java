package com.example.launcher;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringApplicationRunListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;

/** Starts the application on Spring Boot. */
public final class SpringBootLauncher implements SpringApplicationRunListener {
    private final Deployment deployment = new Deployment();

    private SpringBootLauncher() {}

    public static void main(String[] arguments) {
        Deployment.forwardServerAddress("server.address", "server.port");
        SpringApplication.withHook(
                application -> new SpringBootLauncher(), () -> com.example.Application.main(arguments));
    }

    @Override
    public void contextPrepared(ConfigurableApplicationContext context) {
        Environment environment = context.getEnvironment();
        deployment.checkVariables(key -> isUnresolvable(environment, key));
        deployment.startManagementServer(environment.getProperty("management.server.port"));
    }

    private static boolean isUnresolvable(Environment environment, String key) {
        try {
            environment.getProperty(key);
            return false;
        } catch (IllegalArgumentException error) {
            return true;
        }
    }
}
