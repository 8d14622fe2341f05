package camelkit.core;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Array;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.StreamCache;

/** Copies a Java value as JSON. An object that is no map, collection, array, number or boolean becomes its text. */
public final class JsonEncoder {
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");
    private static final Pattern JACKSON_NODE_CLASS = Pattern.compile(".*\\.jackson\\.databind\\.node\\.\\w+Node");
    private static final int MAX_DEPTH = 100;

    private JsonEncoder() {}

    /** Returns whether {@code text} is a number in JSON's syntax. */
    public static boolean isNumber(String text) {
        return NUMBER.matcher(text).matches();
    }

    /** Returns whether {@code value} becomes a JSON object or array. */
    static boolean isStructure(Object value) {
        return value instanceof Map || value instanceof Collection || value instanceof Object[];
    }

    /** Converts {@code value}, which belongs to {@code exchange}. If that fails, returns the reason as a string. */
    static JsonValue encodeValue(Object value, Exchange exchange) {
        try {
            return encodeValue(value, exchange, 0);
        } catch (RuntimeException failure) {
            return Json.value("(unreadable: " + failure + ")");
        }
    }

    private static JsonValue encodeValue(Object value, Exchange exchange, int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("the value is cyclic, or has more than " + MAX_DEPTH + " levels");
        }
        if (value == null) {
            return Json.NULL;
        }
        if (value instanceof Map<?, ?> map) {
            JsonObject object = new JsonObject();
            map.forEach((key, item) -> object.add(String.valueOf(key), encodeValue(item, exchange, depth + 1)));
            return object;
        }
        JsonArray array = new JsonArray();
        if (value instanceof Collection<?> items) {
            items.forEach(item -> array.add(encodeValue(item, exchange, depth + 1)));
            return array;
        }
        if (value.getClass().isArray() && !(value instanceof byte[] || value instanceof char[])) {
            for (int index = 0; index < Array.getLength(value); index++) {
                array.add(encodeValue(Array.get(value, index), exchange, depth + 1));
            }
            return array;
        }
        boolean isJsonText = value instanceof Boolean
                || value instanceof Number && isNumber(value.toString())
                || JACKSON_NODE_CLASS.matcher(value.getClass().getName()).matches();
        return isJsonText ? Json.parse(value.toString()) : Json.value(convertToText(value, exchange));
    }

    private static String convertToText(Object value, Exchange exchange) {
        if (value instanceof StreamCache cache) {
            cache.reset();
        } else if (value instanceof InputStream || value instanceof Reader) {
            return "(a stream that can be read only once)";
        }
        String text = exchange.getContext().getTypeConverter().tryConvertTo(String.class, exchange, value);
        if (value instanceof StreamCache cache) {
            cache.reset();
        }
        return Objects.requireNonNullElseGet(text, value::toString);
    }
}
