package com.example;

import java.math.BigDecimal;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.camel.Exchange;
import org.apache.camel.Message;

/** Validates orders and maps them to the SQL parameters of the route {@code order-intake}. */
public class OrderMapper {

    private static final String ORDER_PROPERTY = "order";
    private static final String ENCODED_CUSTOMER_ID_PROPERTY = "encodedCustomerId";
    private static final String VALIDATION_ERROR_PROPERTY = "validationError";
    private static final Set<String> SUPPORTED_CURRENCIES = Set.of("EUR", "USD", "CHF");

    // PostgreSQL's binary numeric format has 16-bit weight and scale fields. Clamping amount to
    // these bounds keeps its exponent representable without changing the result in numeric(12,2).
    private static final BigDecimal MIN_AMOUNT_PARAMETER = new BigDecimal("1E-1000");
    private static final BigDecimal MAX_AMOUNT_PARAMETER = new BigDecimal("1E+1000");

    /**
     * Validates the JSON body without modifying the message. Sets the exchange property
     * {@code validationError} to the first violation or, for a valid order, sets the exchange
     * properties {@code order} and {@code encodedCustomerId}.
     */
    public void validateOrder(Exchange exchange) {
        Map<String, Object> order;
        try {
            order = JsonParser.parseDocument(exchange.getMessage().getBody(String.class));
        } catch (IllegalArgumentException _) {
            exchange.setProperty(VALIDATION_ERROR_PROPERTY, "body is not a JSON object");
            return;
        }
        String violation = findFirstViolation(order);
        if (violation != null) {
            exchange.setProperty(VALIDATION_ERROR_PROPERTY, violation);
            return;
        }
        exchange.setProperty(ORDER_PROPERTY, order);
        exchange.setProperty(ENCODED_CUSTOMER_ID_PROPERTY, encodePathSegment((String) order.get("customerId")));
    }

    /**
     * Sets the SQL parameter headers from the exchange property {@code order} and the CRM response
     * in the body. A missing {@code note}, {@code name} or {@code tier} maps to null.
     *
     * @throws IllegalStateException if the CRM response body is not a JSON object
     */
    public void mapSqlParameters(Exchange exchange) {
        Message message = exchange.getMessage();
        Map<?, ?> order = exchange.getProperty(ORDER_PROPERTY, Map.class);
        Map<String, Object> customer;
        try {
            customer = JsonParser.parseDocument(message.getBody(String.class));
        } catch (IllegalArgumentException parseException) {
            throw new IllegalStateException("CRM response body for customerId="
                    + exchange.getProperty(ENCODED_CUSTOMER_ID_PROPERTY)
                    + " is not a JSON object: " + parseException.getMessage());
        }
        BigDecimal amount = (BigDecimal) order.get("amount");
        message.setHeader("orderId", order.get("orderId"));
        message.setHeader("customerId", order.get("customerId"));
        message.setHeader("amount", amount.max(MIN_AMOUNT_PARAMETER).min(MAX_AMOUNT_PARAMETER));
        message.setHeader("currency", order.get("currency"));
        message.setHeader("note", Objects.toString(order.get("note"), null));
        message.setHeader("customerName", Objects.toString(customer.get("name"), null));
        message.setHeader("tier", Objects.toString(customer.get("tier"), null));
    }

    /** Returns the {@code error-reason} of the first violation, or null if {@code order} is valid. */
    private static String findFirstViolation(Map<String, Object> order) {
        if (!isNonBlankString(order.get("orderId"))) {
            return "orderId must be a non-blank string";
        }
        if (!isNonBlankString(order.get("customerId"))) {
            return "customerId must be a non-blank string";
        }
        if (!(order.get("amount") instanceof BigDecimal amount && amount.signum() > 0)) {
            return "amount must be greater than 0";
        }
        if (!(order.get("currency") instanceof String currency && SUPPORTED_CURRENCIES.contains(currency))) {
            return "currency must be EUR, USD or CHF";
        }
        return null;
    }

    private static boolean isNonBlankString(Object value) {
        return value instanceof String text && !text.isBlank();
    }

    /** Percent-encodes {@code segment}, including the dot segments "." and "..". */
    private static String encodePathSegment(String segment) {
        if (segment.equals(".") || segment.equals("..")) {
            return segment.replace(".", "%2E");
        }
        return URLEncoder.encode(segment, StandardCharsets.UTF_8).replace("+", "%20");
    }

    /** The source text of a nested JSON object or array. */
    private record RawJson(String sourceText) {
        @Override
        public String toString() {
            return sourceText;
        }
    }

    /**
     * Strict RFC 8259 parser that reads numbers as {@code BigDecimal}. Beans are restricted to the
     * JDK and Camel, and Camel's {@code Jsoner} accepts missing commas and colons.
     */
    private static final class JsonParser {

        private static final int MAX_NESTING_DEPTH = 500;
        private static final Pattern NUMBER_PATTERN =
                Pattern.compile("-?(?:0|[1-9][0-9]*)(?:\\.[0-9]+)?(?:[eE][+-]?[0-9]+)?");

        private final String json;
        private int index;

        private JsonParser(String json) {
            this.json = json;
        }

        /**
         * Returns the members of the top-level object in {@code json}.
         *
         * @throws IllegalArgumentException if {@code json} is null or not exactly one JSON object
         */
        static Map<String, Object> parseDocument(String json) {
            JsonParser parser = new JsonParser(Objects.requireNonNullElse(json, ""));
            Map<String, Object> members = parser.parseObject(1);
            parser.skipWhitespace();
            if (parser.index < parser.json.length()) {
                throw parser.createSyntaxError("end of input");
            }
            return members;
        }

        private Map<String, Object> parseObject(int depth) {
            Map<String, Object> members = new HashMap<>();
            requireToken("{");
            if (consumeToken("}")) {
                return members;
            }
            do {
                String memberName = parseString();
                requireToken(":");
                members.put(memberName, parseValue(depth));
            } while (consumeToken(","));
            requireToken("}");
            return members;
        }

        private void skipArray(int depth) {
            requireToken("[");
            if (consumeToken("]")) {
                return;
            }
            do {
                parseValue(depth);
            } while (consumeToken(","));
            requireToken("]");
        }

        private Object parseValue(int depth) {
            if (depth > MAX_NESTING_DEPTH) {
                throw createSyntaxError("a nesting depth of at most " + MAX_NESTING_DEPTH);
            }
            skipWhitespace();
            int startIndex = index;
            if (json.startsWith("{", index)) {
                parseObject(depth + 1);
                return new RawJson(json.substring(startIndex, index));
            }
            if (json.startsWith("[", index)) {
                skipArray(depth + 1);
                return new RawJson(json.substring(startIndex, index));
            }
            if (json.startsWith("\"", index)) {
                return parseString();
            }
            if (consumeToken("true")) {
                return Boolean.TRUE;
            }
            if (consumeToken("false")) {
                return Boolean.FALSE;
            }
            if (consumeToken("null")) {
                return null;
            }
            return parseNumber();
        }

        private BigDecimal parseNumber() {
            Matcher matcher = NUMBER_PATTERN.matcher(json).region(index, json.length());
            if (!matcher.lookingAt()) {
                throw createSyntaxError("a JSON value");
            }
            index = matcher.end();
            return new BigDecimal(matcher.group());
        }

        private String parseString() {
            requireToken("\"");
            StringBuilder decodedText = new StringBuilder();
            for (char character = readCharacter(); character != '"'; character = readCharacter()) {
                if (character < ' ') {
                    throw createSyntaxError("an escape sequence for the control character");
                }
                decodedText.append(character == '\\' ? parseEscapeSequence() : character);
            }
            return decodedText.toString();
        }

        private char parseEscapeSequence() {
            char character = readCharacter();
            return switch (character) {
                case '"', '\\', '/' -> character;
                case 'b' -> '\b';
                case 'f' -> '\f';
                case 'n' -> '\n';
                case 'r' -> '\r';
                case 't' -> '\t';
                case 'u' -> parseCodeUnit();
                default -> throw createSyntaxError("a valid escape sequence");
            };
        }

        private char parseCodeUnit() {
            int codeUnit = 0;
            for (int digitIndex = 0; digitIndex < 4; digitIndex++) {
                codeUnit = codeUnit * 16 + HexFormat.fromHexDigit(readCharacter());
            }
            return (char) codeUnit;
        }

        private char readCharacter() {
            if (index >= json.length()) {
                throw createSyntaxError("a closing quotation mark");
            }
            return json.charAt(index++);
        }

        private boolean consumeToken(String token) {
            skipWhitespace();
            if (!json.startsWith(token, index)) {
                return false;
            }
            index += token.length();
            return true;
        }

        private void requireToken(String token) {
            if (!consumeToken(token)) {
                throw createSyntaxError("'" + token + "'");
            }
        }

        private void skipWhitespace() {
            while (index < json.length() && " \t\r\n".indexOf(json.charAt(index)) >= 0) {
                index++;
            }
        }

        private IllegalArgumentException createSyntaxError(String expected) {
            return new IllegalArgumentException("expected " + expected + " at index " + index);
        }
    }
}
