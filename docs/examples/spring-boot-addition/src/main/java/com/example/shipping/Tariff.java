package com.example.shipping;

import org.apache.camel.Header;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

@Component
public class Tariff {
    private final int base;
    private final int perKilogram;

    Tariff(@Value("${tariff.base}") int base, @Value("${tariff.per-kilogram}") int perKilogram) {
        this.base = base;
        this.perKilogram = perKilogram;
    }

    public int cents(@Header("grams") int grams) {
        return base + perKilogram * ((grams + 999) / 1000);
    }
}
