package com.acme.alerts;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class AlertFormatterTest {
    @Test
    public void addsPrefix() {
        assertEquals("ALERT: disk", new AlertFormatter().formatAlert("disk"));
    }
}
