package com.acme.greetings;

import jakarta.enterprise.context.ApplicationScoped;
import org.eclipse.microprofile.config.inject.ConfigProperty;

@ApplicationScoped
public class Greeter {
    @ConfigProperty(name = "greetings.salutation")
    String salutation;

    public String buildGreeting(String name) {
        return salutation + ", " + name;
    }
}
