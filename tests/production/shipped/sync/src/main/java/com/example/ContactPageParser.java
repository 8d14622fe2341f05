package com.example;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import org.apache.camel.Exchange;
import org.apache.camel.util.json.DeserializationException;
import org.apache.camel.util.json.Jsoner;

/** Stateless parser for CRM contact pages. The state of a run is stored in exchange properties. */
public class ContactPageParser {

    /**
     * Replaces the JSON body with a list of SQL parameter maps, one per contact, and sets the
     * properties {@code pageNumber} (null after the last page), {@code maxUpdatedAt} (null until
     * the run has an item) and {@code checkpointUpdateRequired}.
     *
     * @param exchange the exchange with the CRM response body and the {@code since} property
     * @throws IllegalArgumentException if the response or {@code since} is invalid
     */
    public void parsePage(Exchange exchange) {
        Map<?, ?> response = parseResponse(exchange.getMessage().getBody(String.class));
        if (!(response.get("items") instanceof List<?> items)) {
            throw new IllegalArgumentException("CRM response field items must be a JSON array");
        }
        Long nextPage = parseNextPage(response.get("nextPage"));
        Instant since = parseInstant("since", exchange.getProperty("since"));
        Object previousMaximum = exchange.getProperty("maxUpdatedAt");
        Instant maxUpdatedAt = previousMaximum == null ? null : parseInstant("maxUpdatedAt", previousMaximum);

        List<Map<String, Object>> contacts = new ArrayList<>(items.size());
        for (int index = 0; index < items.size(); index++) {
            String itemPath = "items[" + index + "]";
            if (!(items.get(index) instanceof Map<?, ?> item)) {
                throw new IllegalArgumentException(itemPath + " must be a JSON object");
            }
            Instant updatedAt = parseInstant(itemPath + ".updatedAt", item.get("updatedAt"));
            if (maxUpdatedAt == null || updatedAt.isAfter(maxUpdatedAt)) {
                maxUpdatedAt = updatedAt;
            }
            Map<String, Object> contact = new LinkedHashMap<>();
            // The primary key constraint on contacts.id rejects a null id.
            contact.put("id", convertToString(itemPath + ".id", item.get("id")));
            contact.put("email", convertToString(itemPath + ".email", item.get("email")));
            contact.put("updatedAt", updatedAt.toString());
            contacts.add(contact);
        }

        exchange.setProperty("pageNumber", nextPage);
        exchange.setProperty("maxUpdatedAt", maxUpdatedAt == null ? null : maxUpdatedAt.toString());
        exchange.setProperty("checkpointUpdateRequired", maxUpdatedAt != null && maxUpdatedAt.isAfter(since));
        exchange.getMessage().setBody(contacts);
    }

    private static Map<?, ?> parseResponse(String responseBody) {
        if (responseBody == null || responseBody.isBlank()) {
            throw new IllegalArgumentException("CRM response body is empty");
        }
        try {
            if (Jsoner.deserialize(responseBody) instanceof Map<?, ?> response) {
                return response;
            }
        } catch (DeserializationException exception) {
            throw new IllegalArgumentException(
                    "CRM response body is not valid JSON: " + exception.getMessage(), exception);
        }
        throw new IllegalArgumentException("CRM response body must be a JSON object");
    }

    private static Long parseNextPage(Object value) {
        if (value == null) {
            return null;
        }
        try {
            return new BigDecimal(value.toString()).longValueExact();
        } catch (NumberFormatException | ArithmeticException exception) {
            throw new IllegalArgumentException("nextPage must be an integer or null, but was: " + value, exception);
        }
    }

    private static Instant parseInstant(String fieldName, Object value) {
        try {
            return Instant.parse(String.valueOf(value));
        } catch (DateTimeParseException exception) {
            throw new IllegalArgumentException(
                    fieldName + " must be an ISO 8601 instant, but was: " + value, exception);
        }
    }

    private static String convertToString(String fieldName, Object value) {
        return switch (value) {
            case null -> null;
            case String text -> text;
            case Number number -> number.toString();
            default -> throw new IllegalArgumentException(
                    fieldName + " must be a string, a number or null, but had type "
                            + value.getClass().getSimpleName());
        };
    }
}
