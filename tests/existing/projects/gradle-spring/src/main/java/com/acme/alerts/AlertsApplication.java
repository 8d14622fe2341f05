package com.acme.alerts;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class AlertsApplication {
    public static void main(String[] arguments) {
        SpringApplication.run(AlertsApplication.class, arguments);
    }
}
