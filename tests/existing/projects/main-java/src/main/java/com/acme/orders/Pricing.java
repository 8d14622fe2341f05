package com.acme.orders;

import org.apache.camel.Header;

public class Pricing {
    private final int unitPrice;

    public Pricing(int unitPrice) {
        this.unitPrice = unitPrice;
    }

    public String addPrice(String item, @Header("quantity") int quantity) {
        return item + " costs " + quantity * unitPrice;
    }
}
