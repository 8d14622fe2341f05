package com.acme.shop;

import org.apache.camel.builder.RouteBuilder;

public class CheckoutRoutes extends RouteBuilder {
    @Override
    public void configure() {
        from("direct:checkout").routeId("checkout")
                .to("direct:price")
                .setBody(simple("Total: ${body}"));
    }
}
