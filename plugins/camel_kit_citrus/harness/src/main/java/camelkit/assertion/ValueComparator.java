package camelkit.assertion;

import camelkit.core.JsonEncoder;
import camelkit.core.MessageSnapshot;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.util.Objects;
import org.w3c.dom.Element;

/** Compares the {@code bodyParts} and {@code variables} of a message. Each method returns null if they match. */
final class ValueComparator {
    private static final JsonValue ABSENT = Json.value(MessageComparator.ABSENT);

    private ValueComparator() {}

    static Difference compareBodyParts(MessageSnapshot expected, MessageSnapshot actual) {
        if (expected.bodyParts == null) {
            return null;
        }
        JsonObject.Member firstPart = expected.bodyParts.iterator().next();
        boolean isJson = firstPart.getName().startsWith("$");
        JsonValue json = isJson && actual.structuredBody == null
                ? BodyFormatter.parseJson(actual.getText())
                : actual.structuredBody;
        Element xml = isJson ? null : BodyComparator.parseXml(actual.getText());
        if (isJson ? json == null : xml == null) {
            return new Difference(
                    "the body is not " + (isJson ? "JSON" : "XML") + ", so it has no " + firstPart.getName(),
                    firstPart.getName() + ": " + firstPart.getValue(),
                    actual.formatBody());
        }
        for (JsonObject.Member part : expected.bodyParts) {
            JsonValue value = isJson
                    ? JsonPath.selectValue(part.getName(), json)
                    : convertXmlText(XmlPath.selectValue(part.getName(), xml), part.getValue());
            Difference difference = compareValue(part.getName(), part.getValue(), value);
            if (difference != null) {
                return difference.withPrefix("in the body, ");
            }
        }
        return null;
    }

    /** Returns {@code value} as a number or a boolean, if it is the text of one and {@code expected} has that type. */
    private static JsonValue convertXmlText(JsonValue value, JsonValue expected) {
        if (Json.NULL.equals(value) && !expected.equals(Json.value(BodyComparator.PRESENT))) {
            return Json.value("");
        }
        String text = value != null && value.isString() ? value.asString().strip() : "";
        String number = text.replaceFirst("^\\+?(-?)0*(?=\\d)", "$1");
        if (expected.isNumber() && JsonEncoder.isNumber(number)) {
            return Json.parse(number);
        }
        return expected.isBoolean() && text.matches("true|false") ? Json.parse(text) : value;
    }

    static Difference compareVariables(MessageSnapshot expected, MessageSnapshot actual) {
        if (expected.variables == null) {
            return null;
        }
        if (actual.variables == null) {
            return new Difference("its variables are unknown, since the test cannot tell which exchange sent it");
        }
        for (JsonObject.Member variable : expected.variables) {
            Difference difference =
                    compareVariable(variable.getName(), variable.getValue(), actual.variables.get(variable.getName()));
            if (difference != null) {
                return difference.withPrefix("variable ");
            }
        }
        return null;
    }

    /** Camel removes a variable that is set to null, so an expected null means that it is absent. */
    private static Difference compareVariable(String name, JsonValue expected, JsonValue actual) {
        if (actual == null || !actual.isString()) {
            return compareValue(name, expected.isNull() ? ABSENT : expected, actual);
        }
        if (expected.isObject() || expected.isArray()) {
            return compareValue(
                    name, expected, Objects.requireNonNullElse(BodyFormatter.parseJson(actual.asString()), actual));
        }
        boolean isEqualXml = expected.isString()
                && BodyComparator.parseXml(expected.asString()) != null
                && BodyComparator.compareXml(expected.asString(), actual.asString()) == null;
        return isEqualXml ? null : compareValue(name, expected, actual);
    }

    /** {@code actual} is null if there is no value. */
    private static Difference compareValue(String name, JsonValue expected, JsonValue actual) {
        if (expected.equals(ABSENT)) {
            String description = name + " is " + MessageSnapshot.truncate("" + actual) + ", but must be absent";
            return actual == null || actual.isNull()
                    ? null
                    : BodyFormatter.formatValues(description, name, null, actual);
        }
        String description = actual == null
                ? name + " is missing, not " + MessageSnapshot.truncate(expected.toString())
                : BodyComparator.findDifference(name, expected, actual);
        return description == null ? null : BodyFormatter.formatValues(description, name, expected, actual);
    }
}
