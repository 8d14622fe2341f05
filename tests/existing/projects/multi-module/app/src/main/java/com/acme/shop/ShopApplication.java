package com.acme.shop;

import org.apache.camel.main.Main;

public final class ShopApplication {
    private ShopApplication() {}

    public static void main(String[] arguments) throws Exception {
        new Main(ShopApplication.class).run(arguments);
    }
}
