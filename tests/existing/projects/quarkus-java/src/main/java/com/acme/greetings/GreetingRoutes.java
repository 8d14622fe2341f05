package com.acme.greetings;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.inject.Inject;
import org.apache.camel.builder.RouteBuilder;

@ApplicationScoped
public class GreetingRoutes extends RouteBuilder {
    @Inject
    Greeter greeter;

    @Override
    public void configure() {
        from("direct:greet")
                .routeId("greeting")
                .bean(greeter, "buildGreeting")
                .filter(header("archive").isEqualTo("yes"))
                .to("direct:archive")
                .end();

        from("direct:archive")
                .routeId("greeting-archive")
                .to("file:{{greetings.archive-directory}}?fileName=greeting.txt");
    }
}
