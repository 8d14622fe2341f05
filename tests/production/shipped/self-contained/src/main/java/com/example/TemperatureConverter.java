package com.example;

public class TemperatureConverter {
    public int toFahrenheit(int celsius) {
        return celsius * 9 / 5 + 32;
    }
}
