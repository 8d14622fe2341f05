package com.acme.orders;

import org.apache.camel.main.Main;

public final class OrdersApplication {
    private OrdersApplication() {}

    public static void main(String[] arguments) throws Exception {
        Main main = new Main(OrdersApplication.class);
        main.bind("pricing", new Pricing(3));
        main.run(arguments);
    }
}
