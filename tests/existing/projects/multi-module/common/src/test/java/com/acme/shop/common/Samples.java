package com.acme.shop.common;

public final class Samples {
    public static final int QUANTITY = 4;

    private Samples() {}
}
