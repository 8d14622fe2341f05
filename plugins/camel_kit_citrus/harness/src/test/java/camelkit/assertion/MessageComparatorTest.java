package camelkit.assertion;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import camelkit.core.MessageSnapshot;
import camelkit.endpoint.SinkRegistry;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MessageComparatorTest {
    static MessageSnapshot createMessage(String bodyType, String body) {
        MessageSnapshot message = new MessageSnapshot();
        message.bodyType = bodyType;
        message.bytes = body.getBytes(UTF_8);
        return message;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            json | {"a": 1, "b": 2}     | {"b": 2, "a": 1.0}        |
            json | {"a": "@ignore@"}    | {"a": [1]}                |
            json | {"a": 1}             | {"a": "1"}                | $.a is "1", not 1
            json | {"a": 1}             | {"a": 1, "b": 2}          | $.b is not expected
            json | {"a": 1}             | {"a": 1, "a": 1}          | $.a is there twice
            json | {"a": "@ignore@"}    | {}                        | $.a is missing
            json | [1, 2]               | [2, 1]                    | $[0] is 2, not 1
            json | [1]                  | [1,]                      | it is not JSON
            xml  | <a xmlns="n"><b/></a> | <p:a xmlns:p="n"> <p:b/></p:a> |
            xml  | <a><b/></a>          | <a/>                      | /a lacks b
            xml  | <a x="1"/>           | <a x="2"/>                | /a/@x is "2", not "1"
            text | @matches('a+')@      | aaa                       |
            text | @matches('a+')@      | aab                       | the text differs
            """)
    void findDifferenceComparesBodyByType(String bodyType, String expected, String actual, String difference) {
        Difference result =
                MessageComparator.findDifference(createMessage(bodyType, expected), createMessage(null, actual));
        assertEquals(
                difference == null ? null : "the body differs: " + difference,
                result == null ? null : result.description());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            json | {"a": "@ignore@", "b": 1, "c": 3} | {"c": 4, "b": 1.0, "a": "key"}  | "c": 3 | "c": 4
            json | [{"a": "@matches('x+')@"}, 3]     | [{"a": "xx"}, 4]                | 3      | 4
            xml  | <a xmlns="n" i="@ignore@"><b>1</b></a> | <p:a xmlns:p="n" i="k"> <p:b>2</p:b></p:a> | >1< | >2<
            xml  | <a x="1" y="y"><b>@ignore@</b></a> | <a y="y" x="2"><b>key</b></a>  | x="1"  | x="2"
            """)
    void findDifferenceFormatsMatchingPartsAsExpected(
            String bodyType, String expected, String actual, String expectedPart, String actualPart) {
        Difference result =
                MessageComparator.findDifference(createMessage(bodyType, expected), createMessage(null, actual));
        assertNotEquals(result.expected(), result.actual());
        assertEquals(result.expected().replace(expectedPart, actualPart), result.actual());
    }

    @Test
    void findDifferenceFormatsOnlyExpectedColumns() {
        Difference result = MessageComparator.findDifference(
                createMessage("json", "{\"ID\": 1, \"total\": 3}"),
                createMessage(null, "{\"total\": 4, \"id\": 1.0, \"note\": 0}").withMetadata("row", "1"));
        assertEquals("{\n  \"ID\": 1,\n  \"total\": 4\n}", result.actual());
    }

    @Test
    void toReportKeepsDifferenceOfLongText() {
        String lines = "a,1\n".repeat(50_000);
        Map<String, Object> report = new Difference("", lines + "3.00", lines + "3.50").toReport();
        assertEquals("a,1\n".repeat(4_999) + "3.50", report.get("actual"));
        assertEquals(45_002L, report.get("line"));
        assertEquals(1, report.get("column"));
    }

    @ParameterizedTest
    @CsvSource({
        "2026-01-01T10:00:00Z, 2026-01-01T10:00:00Z[UTC], true",
        "2026-01-01T11:00:00+01:00, 2026-01-01T10:00:00Z[UTC], true",
        "2026-01-01 10:00:00+00, 2026-01-01T10:00:00Z[UTC], true",
        "2026-01-01T10:00:00+01:00, 2026-01-01T10:00:00Z[UTC], false",
        "2026-01-01T10:00:00Z, 2026-01-01T10:00:00, false",
        "2026-01-01T11:00:00+01:00, 2026-01-01T10:00:00Z, false"
    })
    void compareRowsComparesZonedColumnAsInstant(String expected, String actual, boolean isMatch) {
        String row = "{\"time\": \"%s\"}";
        assertEquals(isMatch, BodyComparator.compareRows(row.formatted(expected), row.formatted(actual)) == null);
    }

    @Test
    void findDifferenceComparesOnlyExpectedHeaders() {
        MessageSnapshot expected = new MessageSnapshot();
        expected.headers.put("count", 2);
        MessageSnapshot actual = new MessageSnapshot();
        actual.headers.put("COUNT", "2.0");
        actual.headers.put("token", "a");
        assertNull(MessageComparator.findDifference(expected, actual));
        expected.headers.put("token", "@absent@");
        assertEquals(
                "header token is 'a', but must be absent",
                MessageComparator.findDifference(expected, actual).description());
    }

    @Test
    void findDifferenceIgnoresParameterOrderAndEncoding() {
        assertNull(MessageComparator.findDifference(
                new MessageSnapshot().withMetadata("path", "/a b?x=1&y=2"),
                new MessageSnapshot().withMetadata("path", "/a%20b?y=2&x=1")));
    }

    @Test
    void findDifferenceReportsSendErrorOfEqualMessage() {
        MessageSnapshot actual = new MessageSnapshot().withMetadata(SinkRegistry.SEND_ERROR, "it is late");
        assertEquals(
                "it is late",
                MessageComparator.findDifference(new MessageSnapshot(), actual).description());
    }
}
