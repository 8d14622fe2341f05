package camelkit.assertion;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonValue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Evaluates a JSON path of {@code bodyParts}, which the design's parser has validated. */
final class JsonPath {
    private static final Pattern SEGMENT = Pattern.compile("(?<length>\\.length\\(\\))|\\.(?<name>[^.\\[]+)"
            + "|\\[(?<quote>['\"])(?<quoted>(?s).*?)\\k<quote>]|\\[(?<index>-?\\d+)]");

    private JsonPath() {}

    /** Returns the value at {@code path} in {@code root}, or null if there is none. */
    static JsonValue selectValue(String path, JsonValue root) {
        JsonValue value = root;
        Matcher segment = SEGMENT.matcher(path);
        while (value != null && segment.find()) {
            if (segment.group("length") != null) {
                value = getLength(value);
            } else if (segment.group("index") != null) {
                value = getItem(value, Integer.parseInt(segment.group("index")));
            } else {
                String name = segment.group(segment.group("name") == null ? "quoted" : "name");
                value = value.isObject() ? value.asObject().get(name) : null;
            }
        }
        return value;
    }

    private static JsonValue getLength(JsonValue value) {
        if (value.isArray()) {
            return Json.value(value.asArray().size());
        }
        if (value.isObject()) {
            return Json.value(value.asObject().size());
        }
        return value.isString() ? Json.value(value.asString().length()) : null;
    }

    /** A negative {@code index} counts from the end. */
    private static JsonValue getItem(JsonValue value, int index) {
        int size = value.isArray() ? value.asArray().size() : 0;
        return index < -size || index >= size ? null : value.asArray().get(index < 0 ? size + index : index);
    }
}
