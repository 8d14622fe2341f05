package com.acme.rates;

public class Rates {
    public int addTax(int amount) {
        return amount * 120 / 100;
    }
}
