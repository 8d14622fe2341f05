package camelkit.assertion;

import camelkit.core.MessageSnapshot;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import com.eclipsesource.json.ParseException;
import com.eclipsesource.json.WriterConfig;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.w3c.dom.Text;

/**
 * Formats two bodies that differ as lines for a diff. An actual part that matches is written as the expected one, so
 * a pattern, the order of members or a namespace prefix is no change, and an ignored value is not shown.
 */
final class BodyFormatter {
    /** Hexadecimal text is not masked, so this is shorter than any secret. */
    private static final int SHOWN_BYTE_COUNT = 3;

    private BodyFormatter() {}

    static Difference formatBodies(String description, MessageSnapshot expected, MessageSnapshot actual) {
        String expectedText = expected.getText();
        String actualText = actual.getText();
        if (expected.bodyType.equals("binary")) {
            int offset = Math.max(0, Arrays.mismatch(expected.bytes, actual.bytes));
            return new Difference(description, formatBytes(expected.bytes, offset), formatBytes(actual.bytes, offset));
        }
        JsonValue actualJson = expected.bodyType.equals("json") ? parseJson(actualText) : null;
        if (actualJson != null) {
            JsonValue expectedJson = Json.parse(expectedText);
            return formatJson(description, expectedJson, alignJson(expectedJson, actualJson));
        }
        Element expectedXml = expected.bodyType.equals("xml") ? BodyComparator.parseXml(expectedText) : null;
        Element actualXml = expectedXml == null ? null : BodyComparator.parseXml(actualText);
        if (actualXml != null) {
            return new Difference(description, formatXml(expectedXml, null, ""), formatXml(actualXml, expectedXml, ""));
        }
        String expectedLines = BodyComparator.normalizeLineEnds(expectedText);
        String actualLines = BodyComparator.normalizeLineEnds(actualText);
        return expectedLines.equals(actualLines)
                ? new Difference(description, expectedText, actualText)
                : new Difference(description, expectedLines, actualLines);
    }

    /** Formats the columns that {@code expectedRow} lists. */
    static Difference formatRows(String description, String expectedRow, String actualRow) {
        JsonObject expected = Json.parse(expectedRow).asObject();
        JsonObject columns = Json.parse(actualRow).asObject();
        JsonObject actual = new JsonObject();
        for (JsonObject.Member member : expected) {
            JsonValue value = columns.get(member.getName().toLowerCase(Locale.ROOT));
            String column =
                    new JsonObject().add(member.getName(), member.getValue()).toString();
            if (BodyComparator.compareRows(column, actualRow) == null) {
                actual.add(member.getName(), member.getValue());
            } else if (value != null) {
                boolean isDocument =
                        member.getValue().isObject() || member.getValue().isArray();
                JsonValue document = isDocument && value.isString() ? parseJson(value.asString()) : null;
                actual.add(member.getName(), document == null ? value : alignJson(member.getValue(), document));
            }
        }
        return formatJson(description, expected, actual);
    }

    /** Formats the two values of the path or variable {@code name}. Each is null if there is none. */
    static Difference formatValues(String description, String name, JsonValue expected, JsonValue actual) {
        JsonValue aligned = expected == null || actual == null ? actual : alignJson(expected, actual);
        return new Difference(description, formatValue(name, expected), formatValue(name, aligned));
    }

    private static String formatValue(String name, JsonValue value) {
        return value == null ? null : name + ": " + value.toString(WriterConfig.PRETTY_PRINT);
    }

    private static String formatBytes(byte[] bytes, int offset) {
        String digits = HexFormat.ofDelimiter(" ")
                .formatHex(bytes, Math.min(offset, bytes.length), Math.min(offset + SHOWN_BYTE_COUNT, bytes.length));
        return "length: " + bytes.length + "\nbytes at offset " + offset + ": " + (digits.isEmpty() ? "none" : digits);
    }

    /** Returns the value in {@code text}, or null if it is not JSON. */
    static JsonValue parseJson(String text) {
        try {
            return Json.parse(text);
        } catch (ParseException e) {
            return null;
        }
    }

    private static Difference formatJson(String description, JsonValue expected, JsonValue actual) {
        return new Difference(
                description, expected.toString(WriterConfig.PRETTY_PRINT), actual.toString(WriterConfig.PRETTY_PRINT));
    }

    /** Returns {@code actual} with the member order of {@code expected}, and with each of its values that match. */
    private static JsonValue alignJson(JsonValue expected, JsonValue actual) {
        if (expected.isArray() && actual.isArray()) {
            JsonArray items = expected.asArray();
            JsonArray aligned = new JsonArray();
            for (JsonValue item : actual.asArray()) {
                aligned.add(aligned.size() < items.size() ? alignJson(items.get(aligned.size()), item) : item);
            }
            return aligned;
        }
        if (!expected.isObject() || !actual.isObject()) {
            return BodyComparator.findDifference("", expected, actual) == null ? expected : actual;
        }
        JsonObject aligned = new JsonObject();
        for (JsonObject.Member member : expected.asObject()) {
            JsonValue value = actual.asObject().get(member.getName());
            if (value != null) {
                aligned.add(member.getName(), alignJson(member.getValue(), value));
            }
        }
        Set<String> seenNames = new HashSet<>();
        for (JsonObject.Member member : actual.asObject()) {
            if (!seenNames.add(member.getName()) || expected.asObject().get(member.getName()) == null) {
                aligned.add(member.getName(), member.getValue());
            }
        }
        return aligned;
    }

    /** Formats {@code node} with one element on each line. {@code expected} is its counterpart, or null. */
    private static String formatXml(Node node, Node expected, String indent) {
        if (expected != null && BodyComparator.findDifference("", expected, node) == null) {
            return formatXml(expected, null, indent);
        }
        if (node instanceof Text) {
            return indent + node.getNodeValue();
        }
        StringBuilder text = new StringBuilder(indent + formatStartTag(node, expected));
        Node child = BodyComparator.findContentNode(node.getFirstChild());
        Node expectedChild = expected == null ? null : BodyComparator.findContentNode(expected.getFirstChild());
        boolean hasElements = BodyComparator.hasElements(node);
        while (child != null) {
            text.append(hasElements ? "\n" : "")
                    .append(formatXml(child, expectedChild, hasElements ? indent + "  " : ""));
            child = BodyComparator.findContentNode(child.getNextSibling());
            expectedChild =
                    expectedChild == null ? null : BodyComparator.findContentNode(expectedChild.getNextSibling());
        }
        return text + (hasElements ? "\n" + indent : "") + "</" + node.getLocalName() + ">";
    }

    private static String formatStartTag(Node element, Node expected) {
        JsonValue attributes = BodyComparator.getAttributes(element);
        if (expected instanceof Element) {
            attributes = alignJson(BodyComparator.getAttributes(expected), attributes);
        }
        TreeMap<String, JsonValue> sorted = new TreeMap<>();
        attributes.asObject().forEach(member -> sorted.put(member.getName(), member.getValue()));
        if (!Objects.equals(element.getNamespaceURI(), element.getParentNode().getNamespaceURI())) {
            sorted.put("xmlns", Json.value(Objects.toString(element.getNamespaceURI(), "")));
        }
        return sorted.entrySet().stream()
                .map(attribute -> " " + attribute.getKey() + "=" + attribute.getValue())
                .collect(Collectors.joining("", "<" + element.getLocalName(), ">"));
    }
}
