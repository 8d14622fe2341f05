package com.acme.orders;

import org.apache.camel.builder.RouteBuilder;

public class HeartbeatRoute extends RouteBuilder {
    @Override
    public void configure() {
        from("timer:heartbeat?period=60000")
                .setBody(constant("alive"))
                .to("log:heartbeat");
    }
}
