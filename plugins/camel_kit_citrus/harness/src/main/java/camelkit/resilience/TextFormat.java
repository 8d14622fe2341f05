package camelkit.resilience;

import camelkit.assertion.BodyComparator;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.ParseException;

/** A format whose syntax message text can break. */
enum TextFormat {
    JSON("{["),
    XML("<");

    private final String firstCharacters;

    TextFormat(String firstCharacters) {
        this.firstCharacters = firstCharacters;
    }

    /** Returns whether {@code text} starts like a document of this format. */
    boolean matchesStart(String text) {
        String content = stripStart(text);
        return !content.isEmpty() && firstCharacters.indexOf(content.charAt(0)) >= 0;
    }

    /** Returns whether {@code text} is a well-formed document of this format. */
    boolean accepts(String text) {
        if (!matchesStart(text)) {
            return false;
        }
        try {
            return (this == JSON ? Json.parse(stripStart(text)) : BodyComparator.parseXml(stripStart(text))) != null;
        } catch (ParseException e) {
            return false;
        }
    }

    private static String stripStart(String text) {
        return text.replaceFirst("^\uFEFF", "").stripLeading();
    }
}
