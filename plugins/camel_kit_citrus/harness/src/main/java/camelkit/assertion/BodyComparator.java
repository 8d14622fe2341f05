package camelkit.assertion;

import camelkit.core.MessageSnapshot;
import camelkit.core.Unchecked;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import com.eclipsesource.json.ParseException;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.w3c.dom.Text;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** Compares JSON, XML and text. Each comparison describes the first difference, or returns null if there is none. */
public final class BodyComparator {
    static final String IGNORE = "@ignore@";
    static final String PRESENT = "@present@";
    private static final String INSTANT_SUFFIX = "[UTC]";
    private static final Pattern MATCHES = Pattern.compile("(?s)@matches\\('(.*)'\\)@");

    private BodyComparator() {}

    static boolean isMatcher(String expected) {
        return expected.equals(IGNORE)
                || expected.equals(PRESENT)
                || MATCHES.matcher(expected).matches();
    }

    /** Returns whether {@code actual} equals {@code expected}, or satisfies it if that is a matcher. */
    static boolean matchesValue(String expected, String actual) {
        Matcher regex = MATCHES.matcher(expected);
        return regex.matches()
                ? Pattern.compile(regex.group(1), Pattern.DOTALL)
                        .matcher(actual)
                        .matches()
                : isMatcher(expected) || expected.equals(actual);
    }

    static String compareJson(String expected, String actual) {
        JsonValue expectedValue = Json.parse(expected);
        try {
            return findDifference("$", expectedValue, Json.parse(actual));
        } catch (ParseException e) {
            return "it is not JSON";
        }
    }

    /** Compares the columns that {@code expected} lists, in any letter case. A timestamp may have a space or a T. */
    static String compareRows(String expected, String actual) {
        JsonObject columns = Json.parse(actual).asObject();
        for (JsonObject.Member member : Json.parse(expected).asObject()) {
            JsonValue expectedValue = member.getValue();
            JsonValue actualValue = columns.get(member.getName().toLowerCase(Locale.ROOT));
            String column = "column " + member.getName();
            String difference = actualValue == null
                    ? "there is no " + column
                    : actualValue.isString() && (expectedValue.isObject() || expectedValue.isArray())
                            ? compareJson(expectedValue.toString(), actualValue.asString())
                            : compareColumn(column, normalizeTimestamp(expectedValue), normalizeTimestamp(actualValue));
            if (difference != null) {
                return difference;
            }
        }
        return null;
    }

    /** Returns the text of a column with a time zone. Its suffix tells it from a text column that holds a time. */
    public static String formatInstant(Instant instant) {
        return instant + INSTANT_SUFFIX;
    }

    /** Compares an instant with a time that has any offset. A time with none, or a matcher, is in the local zone. */
    private static String compareColumn(String column, JsonValue expected, JsonValue actual) {
        if (!expected.isString() || !actual.isString() || !actual.asString().endsWith("Z" + INSTANT_SUFFIX)) {
            return findDifference(column, expected, actual);
        }
        ZonedDateTime time = ZonedDateTime.parse(actual.asString());
        boolean isMatch;
        try {
            isMatch = ZonedDateTime.parse(expected.asString()).isEqual(time);
        } catch (DateTimeParseException e) {
            String localText =
                    time.withZoneSameInstant(ZoneId.systemDefault()).format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
            isMatch = matchesValue(expected.asString(), localText)
                    || matchesValue(expected.asString(), time.toInstant().toString());
        }
        return isMatch ? null : formatDifference(column, actual, expected);
    }

    private static JsonValue normalizeTimestamp(JsonValue value) {
        return value.isString()
                ? Json.value(value.asString().replaceFirst("^(\\d{4}-\\d\\d-\\d\\d) (?=\\d\\d:)", "$1T"))
                : value;
    }

    /** Compares XML, ignoring prefixes, attribute order, comments and white space between elements. */
    static String compareXml(String expected, String actual) {
        Element expectedValue = parseXml(expected);
        Element actualValue = parseXml(actual);
        if (expectedValue == null) {
            return compareText(expected, actual);
        }
        return actualValue == null ? "it is not XML" : findDifference("", expectedValue, actualValue);
    }

    static String compareText(String expected, String actual) {
        if (expected.equals(PRESENT)) {
            return actual.isEmpty() ? "it is empty" : null;
        }
        boolean isMatch = isMatcher(expected)
                ? matchesValue(expected, actual) || matchesValue(expected, normalizeLineEnds(actual))
                : expected.isEmpty()
                        ? actual.isEmpty()
                        : normalizeLineEnds(expected).equals(normalizeLineEnds(actual));
        return isMatch ? null : "the text differs";
    }

    static String normalizeLineEnds(String text) {
        return text.replaceAll("\r\n?", "\n").replaceFirst("\n\\z", "");
    }

    static String findDifference(String path, JsonValue expected, JsonValue actual) {
        if (expected.isObject() && actual.isObject()) {
            return findDifference(path, expected.asObject(), actual.asObject());
        }
        if (expected.isArray() && actual.isArray()) {
            return findDifference(path, expected.asArray(), actual.asArray());
        }
        boolean isMatch;
        if (expected.isString() && isMatcher(expected.asString())) {
            isMatch = expected.asString().equals(IGNORE)
                    || expected.asString().equals(PRESENT) && !actual.isNull()
                    || !actual.isNull()
                            && !actual.isObject()
                            && !actual.isArray()
                            && matchesValue(
                                    expected.asString(), actual.isString() ? actual.asString() : actual.toString());
        } else if (expected.isNumber() && actual.isNumber()) {
            isMatch = new BigDecimal(expected.toString()).compareTo(new BigDecimal(actual.toString())) == 0;
        } else {
            isMatch = expected.equals(actual);
        }
        return isMatch ? null : formatDifference(path, actual, expected);
    }

    private static String findDifference(String path, JsonObject expected, JsonObject actual) {
        Set<String> seenNames = new HashSet<>();
        for (String name : actual.names()) {
            if (!seenNames.add(name) || expected.get(name) == null) {
                return path + "." + name + (expected.get(name) == null ? " is not expected" : " is there twice");
            }
        }
        for (JsonObject.Member member : expected) {
            String memberPath = path + "." + member.getName();
            JsonValue actualValue = actual.get(member.getName());
            String difference = actualValue == null
                    ? memberPath + " is missing"
                    : findDifference(memberPath, member.getValue(), actualValue);
            if (difference != null) {
                return difference;
            }
        }
        return null;
    }

    private static String findDifference(String path, JsonArray expected, JsonArray actual) {
        String difference = expected.size() == actual.size()
                ? null
                : formatDifference("the length of " + path, actual.size(), expected.size());
        for (int i = 0; difference == null && i < expected.size(); i++) {
            difference = findDifference(path + "[" + i + "]", expected.get(i), actual.get(i));
        }
        return difference;
    }

    static String findDifference(String parent, Node expected, Node actual) {
        if (!getQualifiedName(expected).equals(getQualifiedName(actual))) {
            return parent + "/ has " + getQualifiedName(actual) + " in place of " + getQualifiedName(expected);
        }
        if (expected instanceof Text) {
            return matchesValue(expected.getNodeValue(), actual.getNodeValue())
                    ? null
                    : formatDifference(parent, "'" + actual.getNodeValue() + "'", "'" + expected.getNodeValue() + "'");
        }
        String path = parent + "/" + expected.getLocalName();
        String difference = findDifference(path + "/@", getAttributes(expected), getAttributes(actual));
        if (difference != null) {
            return difference.replace("/@.", "/@");
        }
        String content = expected.getTextContent().strip();
        if (!hasElements(expected)
                && isMatcher(content)
                && !(MATCHES.matcher(content).matches() && hasElements(actual))) {
            return matchesValue(content, actual.getTextContent())
                    ? null
                    : formatDifference(path, "'" + actual.getTextContent() + "'", content);
        }
        return compareChildren(
                path, findContentNode(expected.getFirstChild()), findContentNode(actual.getFirstChild()));
    }

    private static String compareChildren(String path, Node expected, Node actual) {
        while (expected != null && actual != null) {
            String difference = findDifference(path, expected, actual);
            if (difference != null) {
                return difference;
            }
            expected = findContentNode(expected.getNextSibling());
            actual = findContentNode(actual.getNextSibling());
        }
        return expected != null
                ? path + " lacks " + getQualifiedName(expected)
                : actual != null ? path + " also has " + getQualifiedName(actual) : null;
    }

    /** Returns {@code node} or its first following sibling that is an element or non-blank text. */
    static Node findContentNode(Node node) {
        while (node != null
                && !(node instanceof Element
                        || node instanceof Text && !node.getNodeValue().isBlank())) {
            node = node.getNextSibling();
        }
        return node;
    }

    static boolean hasElements(Node node) {
        return ((Element) node).getElementsByTagName("*").item(0) != null;
    }

    static JsonObject getAttributes(Node element) {
        JsonObject attributes = new JsonObject();
        for (int i = 0; i < element.getAttributes().getLength(); i++) {
            Node attribute = element.getAttributes().item(i);
            if (!XMLConstants.XMLNS_ATTRIBUTE_NS_URI.equals(attribute.getNamespaceURI())) {
                attributes.add(getQualifiedName(attribute), attribute.getNodeValue());
            }
        }
        return attributes;
    }

    private static String getQualifiedName(Node node) {
        String namespace = node.getNamespaceURI() == null ? "" : "{" + node.getNamespaceURI() + "}";
        return node instanceof Text ? "text()" : namespace + node.getLocalName();
    }

    private static String formatDifference(String subject, Object actual, Object expected) {
        return subject + " is " + MessageSnapshot.truncate(actual.toString()) + ", not "
                + MessageSnapshot.truncate(expected.toString());
    }

    /** Returns the root element of {@code xml}, or null if it is not well formed. */
    public static Element parseXml(String xml) {
        DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultNSInstance();
        factory.setCoalescing(true);
        factory.setIgnoringComments(true);
        DocumentBuilder builder = Unchecked.call(factory::newDocumentBuilder);
        builder.setErrorHandler(new DefaultHandler());
        builder.setEntityResolver((publicId, systemId) -> new InputSource(new StringReader("")));
        try {
            return builder.parse(new InputSource(new StringReader(xml.replaceFirst("^[\uFEFF\\s]+", ""))))
                    .getDocumentElement();
        } catch (SAXException | IOException e) {
            return null;
        }
    }
}
