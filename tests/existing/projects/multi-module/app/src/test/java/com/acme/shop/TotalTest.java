package com.acme.shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.acme.shop.common.Prices;
import com.acme.shop.common.Samples;
import org.junit.jupiter.api.Test;

class TotalTest {
    @Test
    void totalGrowsWithQuantity() {
        assertEquals(12, Prices.computeTotal(Samples.QUANTITY));
    }
}
