package com.acme.billing;

import org.apache.camel.main.Main;

public final class BillingApplication {
    public static void main(String[] arguments) throws Exception {
        new Main(BillingApplication.class).run(arguments);
    }
}
