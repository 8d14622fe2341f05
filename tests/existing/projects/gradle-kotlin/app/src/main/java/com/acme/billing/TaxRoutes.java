package com.acme.billing;

import com.acme.rates.Rates;
import org.apache.camel.builder.RouteBuilder;

public class TaxRoutes extends RouteBuilder {
    @Override
    public void configure() {
        from("direct:tax").routeId("tax").bean(Rates.class, "addTax").convertBodyTo(String.class);
    }
}
