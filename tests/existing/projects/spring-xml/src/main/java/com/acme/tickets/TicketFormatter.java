package com.acme.tickets;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

@Component("ticketFormatter")
public class TicketFormatter {
    private final String prefix;

    public TicketFormatter(@Value("${tickets.prefix}") String prefix) {
        this.prefix = prefix;
    }

    public String addPrefix(String title) {
        return prefix + ": " + title;
    }
}
