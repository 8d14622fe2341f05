package com.example.shipping;

import org.apache.camel.builder.RouteBuilder;
import org.springframework.stereotype.Component;

@Component
public class PriceRoutes extends RouteBuilder {
    @Override
    public void configure() {
        from("platform-http:/price?httpMethodRestrict=GET")
                .routeId("price-request")
                .to("direct:price")
                .convertBodyTo(String.class);

        from("direct:price").routeId("price").bean(Tariff.class, "cents");
    }
}
