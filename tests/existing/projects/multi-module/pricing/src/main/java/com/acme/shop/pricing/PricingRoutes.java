package com.acme.shop.pricing;

import com.acme.shop.common.Prices;
import org.apache.camel.builder.RouteBuilder;

public class PricingRoutes extends RouteBuilder {
    @Override
    public void configure() {
        from("direct:price").routeId("price")
                .setBody(exchange -> Prices.computeTotal(exchange.getMessage().getBody(Integer.class)));
    }
}
