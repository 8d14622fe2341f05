package com.acme.orders;

import org.apache.camel.builder.RouteBuilder;

public class OrderRoutes extends RouteBuilder {
    static final String PRICE = "direct:price";

    @Override
    public void configure() {
        from("direct:orders")
                .routeId("order-intake")
                .process(exchange -> exchange.getMessage()
                        .setBody(exchange.getMessage().getBody(String.class).strip()))
                .to(PRICE)
                .choice()
                .when(simple("${header.quantity} >= {{orders.bulk-quantity}}"))
                .setHeader("lane", constant("bulk"))
                .to("mock:bulk")
                .otherwise()
                .to("mock:standard")
                .end();

        from(PRICE)
                .routeId("order-price")
                .bean("pricing", "addPrice")
                .log("Priced: ${body}");
    }
}
