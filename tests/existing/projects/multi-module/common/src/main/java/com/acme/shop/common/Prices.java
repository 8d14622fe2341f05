package com.acme.shop.common;

public final class Prices {
    private Prices() {}

    public static int computeTotal(int quantity) {
        return quantity * 3;
    }
}
