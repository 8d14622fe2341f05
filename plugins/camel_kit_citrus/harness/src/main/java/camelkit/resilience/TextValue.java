package camelkit.resilience;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A text value at the offsets {@code start} to {@code end} of a document.
 *
 * @param label names the value, as in {@code field note}; the items of a list have the same label
 * @param appender takes a suffix, and returns the document's text for the value with that suffix
 */
record TextValue(String label, int start, int end, UnaryOperator<String> appender) {
    static final String PLAIN_BODY_LABEL = "the body";

    private static final Pattern JSON_STRING = Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"(\\s*:)?");
    private static final Pattern XML_TOKEN = Pattern.compile(
            "(?s)<!--.*?-->|<!\\[CDATA\\[(?<data>.*?)]]>|<[?!/][^>]*>|<(?<name>[^\\s/>]+)(?<attributes>(?:[^>\"']++|\"[^\"]*+\"|'[^']*+')*+)>|(?<text>[^<]++)");
    private static final Pattern XML_ATTRIBUTE = Pattern.compile("([^\\s=]+)\\s*=\\s*(?:\"([^\"]*)\"|'([^']*)')");
    private static final Pattern QUERY_PARAMETER = Pattern.compile("[?&]([^=&]+)=([^&]*)");
    private static final Pattern NUMBER = Pattern.compile("\"?[-+]?[\\d.,]+\"?");
    private static final List<String> CSV_DELIMITERS = List.of(";", ",", "\t", "|");

    /** Returns the text values of a body that is JSON, JSON Lines, XML, CSV or plain text. */
    static List<TextValue> findInBody(String text) {
        if (TextFormat.JSON.accepts(text) || text.strip().lines().allMatch(TextFormat.JSON::accepts)) {
            return findInJson(text);
        }
        if (TextFormat.XML.accepts(text)) {
            return findInXml(text);
        }
        if (isEmbeddedDocument(text)) {
            return List.of();
        }
        List<TextValue> cells = findInCsv(text);
        int end = text.stripTrailing().length();
        return cells.isEmpty() && end > 0
                ? List.of(new TextValue(PLAIN_BODY_LABEL, end, end, suffix -> suffix))
                : cells;
    }

    /** Returns the segments of a request's {@code path}, and the values of its query. */
    static List<TextValue> findInPath(String path) {
        List<TextValue> values = new ArrayList<>();
        UnaryOperator<String> encoder = suffix -> URLEncoder.encode(suffix, StandardCharsets.UTF_8);
        int queryStart = path.contains("?") ? path.indexOf('?') : path.length();
        for (Matcher segment = Pattern.compile("[^/]+").matcher(path.substring(0, queryStart)); segment.find(); ) {
            // The first segment selects the route.
            if (segment.start() > 1) {
                values.add(new TextValue("path segment " + (values.size() + 2), segment.end(), segment.end(), encoder));
            }
        }
        for (Matcher parameter = QUERY_PARAMETER.matcher(path).region(queryStart, path.length()); parameter.find(); ) {
            values.add(
                    new TextValue("query parameter " + parameter.group(1), parameter.end(), parameter.end(), encoder));
        }
        return values;
    }

    /** Returns {@code text} with {@code suffix} appended to each of its {@code values}, which are in order. */
    static String appendSuffix(String text, List<TextValue> values, String suffix) {
        StringBuilder result = new StringBuilder();
        int offset = 0;
        for (TextValue value : values) {
            result.append(text, offset, value.start()).append(value.appender().apply(suffix));
            offset = value.end();
        }
        return result.append(text, offset, text.length()).toString();
    }

    /** Returns whether {@code value} may be a JSON or XML document, also in Base64, which a suffix would break. */
    static boolean isEmbeddedDocument(String value) {
        return value.stripLeading().matches("(?s)([{\\[<]|&lt;|eyJ|PD94|H4sI).*");
    }

    private static List<TextValue> findInJson(String text) {
        List<TextValue> values = new ArrayList<>();
        String label = "a JSON string";
        for (Matcher string = JSON_STRING.matcher(text); string.find(); ) {
            if (string.group(2) != null) {
                label = "field " + string.group(1);
            } else if (!isEmbeddedDocument(string.group(1))) {
                values.add(new TextValue(label, string.end(1), string.end(1), TextValue::escapeJson));
            }
        }
        return values;
    }

    private static List<TextValue> findInXml(String text) {
        List<TextValue> values = new ArrayList<>();
        String label = "";
        for (Matcher token = XML_TOKEN.matcher(text); token.find(); ) {
            if (token.group("name") != null) {
                label = "element " + token.group("name");
                Matcher attribute =
                        XML_ATTRIBUTE.matcher(text).region(token.start("attributes"), token.end("attributes"));
                while (attribute.find()) {
                    if (!attribute.group(1).matches("xmlns(:.*)?|xsi:.*")) {
                        int end = attribute.end() - 1;
                        values.add(new TextValue("attribute " + attribute.group(1), end, end, TextValue::escapeXml));
                    }
                }
            } else if (token.group("data") != null && !isEmbeddedDocument(token.group("data"))) {
                values.add(new TextValue(label, token.end("data"), token.end("data"), suffix -> suffix));
            } else if (token.group("text") != null
                    && !label.isEmpty()
                    && !token.group().isBlank()
                    && !isEmbeddedDocument(token.group())) {
                int end = token.start() + token.group().stripTrailing().length();
                values.add(new TextValue(label, end, end, TextValue::escapeXml));
            }
        }
        return values;
    }

    /** Returns the cells of the last line that are not numbers. The first line may be a header. */
    private static List<TextValue> findInCsv(String text) {
        String content = text.stripTrailing();
        int lineStart = content.lastIndexOf('\n') + 1;
        String firstLine = content.lines().findFirst().orElse("");
        String delimiter = CSV_DELIMITERS.stream()
                .max(Comparator.comparing(candidate -> firstLine.split(Pattern.quote(candidate), -1).length))
                .orElseThrow();
        // In a sentence, a space follows each comma.
        if (!firstLine.contains(delimiter) || lineStart == 0 && firstLine.contains(delimiter + " ")) {
            return List.of();
        }
        Matcher cell = Pattern.compile(
                        "\\G(?:\"((?:[^\"]++|\"\")*+)\"|([^\"D]*+))(?:(D)|\\z)".replace("D", "\\" + delimiter))
                .matcher(content)
                .region(lineStart, content.length());
        List<TextValue> values = new ArrayList<>();
        for (int column = 1; cell.find(); column++) {
            String value = cell.group(1) == null ? cell.group(2) : cell.group(1);
            if (!value.isEmpty() && !NUMBER.matcher(value).matches()) {
                int end = cell.group(3) == null ? cell.end() : cell.start(3);
                values.add(new TextValue(
                        "column " + column,
                        cell.start(),
                        end,
                        suffix -> '"' + value + suffix.replace("\"", "\"\"") + '"'));
            }
        }
        return values;
    }

    private static String escapeJson(String text) {
        return text.replace("\\", "\\\\").replace("\"", "\\\"");
    }

    private static String escapeXml(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace("\"", "&quot;")
                .replace("'", "&apos;");
    }
}
