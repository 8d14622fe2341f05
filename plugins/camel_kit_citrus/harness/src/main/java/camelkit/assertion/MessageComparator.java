package camelkit.assertion;

import camelkit.core.BinaryHeaderValue;
import camelkit.core.MessageSnapshot;
import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SinkRegistry;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Compares a message with an expected one, on the metadata, body, headers and variables that the expected one has. */
public final class MessageComparator {
    static final String ABSENT = "@absent@";

    private MessageComparator() {}

    /** Returns the first difference of {@code actual} from {@code expected}, or null if they match. */
    public static Difference findDifference(MessageSnapshot expected, MessageSnapshot actual) {
        if (actual.metadata.containsKey(SinkRegistry.SEND_ERROR)) {
            return new Difference(actual.metadata.get(SinkRegistry.SEND_ERROR));
        }
        if (actual.metadata.containsKey(SinkRegistry.ACTUAL_URI) && !expected.metadata.containsKey("path")) {
            return new Difference("it went to " + actual.metadata.get(SinkRegistry.ACTUAL_URI));
        }
        for (String key : List.of("method", "path", "status", "key", "file", "level")) {
            String expectedValue = expected.metadata.get(key);
            String actualValue = actual.metadata.get(key);
            if (expectedValue != null && (actualValue == null || !matchesMetadata(key, expectedValue, actualValue))) {
                return createDifference("the ", key, actualValue, expectedValue);
            }
        }
        if (actual.metadata.containsKey("row")) {
            String rowDifference = BodyComparator.compareRows(expected.getText(), actual.getText());
            return rowDifference == null
                    ? null
                    : BodyFormatter.formatRows(rowDifference, expected.getText(), actual.getText());
        }
        String bodyDifference = expected.bodyType == null ? null : compareBodies(expected, actual);
        if (bodyDifference != null) {
            return BodyFormatter.formatBodies("the body differs: " + bodyDifference, expected, actual);
        }
        Difference partDifference = ValueComparator.compareBodyParts(expected, actual);
        if (partDifference != null) {
            return partDifference;
        }
        for (Map.Entry<String, Object> header : expected.headers.entrySet()) {
            Object actualValue = actual.headers.get(header.getKey());
            boolean isEquivalent = actualValue != null
                    && MailComparator.isMail(actual)
                    && MailComparator.matchesHeader(
                            header.getKey(), header.getValue().toString(), actualValue.toString());
            if (!isEquivalent && !matchesHeader(header.getValue(), actualValue)) {
                return createDifference("header ", header.getKey(), actualValue, header.getValue());
            }
        }
        return Optional.ofNullable(ValueComparator.compareVariables(expected, actual))
                .or(() -> Optional.ofNullable(ErrorComparator.compareFailure(expected, actual)))
                .orElseGet(() -> MailComparator.compareAttachments(expected, actual));
    }

    private static String compareBodies(MessageSnapshot expected, MessageSnapshot actual) {
        boolean isTombstone = actual.metadata.containsKey(SinkRegistry.TOMBSTONE);
        if (expected.bodyType.equals("text") && expected.getText().equals(ABSENT)) {
            return isTombstone ? null : "it is '" + actual.formatBody() + "', but must be a tombstone";
        }
        if (isTombstone && BodyComparator.compareText(expected.getText(), "") != null) {
            return "the record is a tombstone, which has no body";
        }
        return switch (expected.bodyType) {
            case "json" -> BodyComparator.compareJson(expected.getText(), actual.getText());
            case "xml" -> BodyComparator.compareXml(expected.getText(), actual.getText());
            case "binary" ->
                Arrays.equals(expected.bytes, actual.bytes)
                        ? null
                        : "the bytes differ from offset " + Arrays.mismatch(expected.bytes, actual.bytes);
            default -> BodyComparator.compareText(expected.getText(), actual.getText());
        };
    }

    private static boolean matchesMetadata(String key, String expected, String actual) {
        return switch (BodyComparator.isMatcher(expected) ? "matcher" : key) {
            case "method" -> expected.equalsIgnoreCase(actual);
            case "path" -> parseRequestTarget(expected).equals(parseRequestTarget(actual));
            default ->
                BodyComparator.matchesValue(expected, actual)
                        || key.equals("path") && BodyComparator.matchesValue(expected, EndpointUri.decode(actual));
        };
    }

    /** Returns the decoded path segments and query parameters of {@code text}, with the parameters sorted by name. */
    private static List<List<?>> parseRequestTarget(String text) {
        String[] pathAndQuery = (text.startsWith("/") ? text : "/" + text).split("\\?", 2);
        String query = pathAndQuery.length == 2 ? pathAndQuery[1].replace('+', ' ') : "";
        return List.of(
                Arrays.stream(pathAndQuery[0].split("/", -1))
                        .map(EndpointUri::decode)
                        .toList(),
                Arrays.stream(query.split("&"))
                        .filter(pair -> !pair.isEmpty())
                        .sorted(Comparator.comparing(pair -> pair.split("=", 2)[0]))
                        .map(EndpointUri::decode)
                        .toList());
    }

    private static boolean matchesHeader(Object expected, Object actual) {
        if (actual == null || expected.equals(ABSENT)) {
            return actual == null && expected.equals(ABSENT);
        }
        if (expected instanceof Number number && actual instanceof BinaryHeaderValue binaryValue) {
            return binaryValue.encodesNumber(number);
        }
        if (expected instanceof Number && actual.toString().matches("-?\\d+(\\.\\d+)?([eE][-+]?\\d{1,3})?")) {
            return new BigDecimal(expected.toString()).compareTo(new BigDecimal(actual.toString())) == 0;
        }
        return BodyComparator.matchesValue(expected.toString(), actual.toString());
    }

    private static Difference createDifference(String prefix, String name, Object actual, Object expected) {
        String actualValue = actual == null ? "missing" : "'" + MessageSnapshot.truncate(actual.toString()) + "'";
        boolean mustBeAbsent = expected.equals(ABSENT);
        return new Difference(
                prefix + name + " is " + actualValue
                        + (mustBeAbsent ? ", but must be absent" : ", not '" + expected + "'"),
                mustBeAbsent ? null : name + ": " + expected,
                actual == null ? null : name + ": " + actual);
    }
}
