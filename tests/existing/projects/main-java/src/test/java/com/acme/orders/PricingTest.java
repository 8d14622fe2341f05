package com.acme.orders;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class PricingTest {
    @Test
    void multipliesQuantityByUnitPrice() {
        assertEquals("bolt costs 8", new Pricing(2).addPrice("bolt", 4));
    }
}
