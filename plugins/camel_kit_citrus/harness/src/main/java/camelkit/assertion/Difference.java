package camelkit.assertion;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The first difference of a message from an expected one.
 *
 * @param expected the part that differs, as lines for a diff; null if it must not exist, or cannot be shown
 * @param actual the same part of the actual message; null if it does not exist, or cannot be shown
 */
public record Difference(String description, String expected, String actual) {
    /** The number of characters that are reported before and after the first one that differs. */
    private static final int EXCERPT_RADIUS = 20_000;

    Difference(String description) {
        this(description, null, null);
    }

    Difference withPrefix(String prefix) {
        return new Difference(prefix + description, expected, actual);
    }

    /** Returns the two texts around their first difference as a JSON object, or null if there are none. */
    Map<String, Object> toReport() {
        if (expected == null && actual == null) {
            return null;
        }
        int offset = expected == null || actual == null
                ? 0
                : Math.max(0, Arrays.mismatch(expected.toCharArray(), actual.toCharArray()));
        int start = Math.max(0, offset - EXCERPT_RADIUS);
        int end = offset + EXCERPT_RADIUS;
        // A partial line could show the end of a secret, which can no longer be masked.
        int nextLineStart = start == 0 ? 0 : expected.indexOf('\n', start) + 1;
        if (nextLineStart > 0 && nextLineStart <= offset) {
            start = nextLineStart;
        }
        String omitted = start == 0 ? "" : expected.substring(0, start);
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("expected", getExcerpt(expected, start, end));
        report.put("actual", getExcerpt(actual, start, end));
        report.put(
                "line", omitted.chars().filter(character -> character == '\n').count() + 1);
        report.put("column", start - omitted.lastIndexOf('\n'));
        report.put("truncated", expected != null && expected.length() > end || actual != null && actual.length() > end);
        return report;
    }

    private static String getExcerpt(String text, int start, int end) {
        return text == null ? null : text.length() > end ? text.substring(start, end) + "..." : text.substring(start);
    }
}
