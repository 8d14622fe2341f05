package com.acme.alerts;

import org.springframework.stereotype.Component;

@Component("alertFormatter")
public class AlertFormatter {
    public String formatAlert(String text) {
        return "ALERT: " + text;
    }
}
