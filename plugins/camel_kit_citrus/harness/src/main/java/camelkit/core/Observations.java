package camelkit.core;

import camelkit.endpoint.SinkRegistry;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;

/** Supports a test that records what a route does. The report's schema is {@code camel_kit_verify.recording}. */
public final class Observations {
    private static final int MAX_BODY_BYTES = 100_000;
    private static final ZoneId EASTERNMOST_ZONE = ZoneId.of("Pacific/Kiritimati");
    private static final ZoneId WESTERNMOST_ZONE = ZoneId.of("Etc/GMT+12");

    private Observations() {}

    /** Makes a zone with another date the JVM's default, so that output which depends on the clock changes. */
    static void shiftDate() {
        boolean isSameDate = LocalDate.now(EASTERNMOST_ZONE).equals(LocalDate.now());
        TimeZone.setDefault(TimeZone.getTimeZone(isSameDate ? WESTERNMOST_ZONE : EASTERNMOST_ZONE));
    }

    /** Returns the messages of each of {@code sinks} by its name. A body over the size limit is omitted. */
    public static Map<String, Object> buildReport(SinkRegistry sinks) {
        Map<String, Object> report = new LinkedHashMap<>();
        sinks.copyMessagesBySink().forEach((name, messages) -> report.put(name, describeMessages(messages)));
        return report;
    }

    private static List<Map<String, Object>> describeMessages(List<MessageSnapshot> messages) {
        return messages.stream().map(Observations::describeMessage).toList();
    }

    private static Map<String, Object> describeMessage(MessageSnapshot message) {
        Map<String, Object> report = new LinkedHashMap<>();
        Map<String, String> metadata = new LinkedHashMap<>(message.metadata);
        if (metadata.remove(Attachments.METADATA_KEY) != null) {
            report.put("attachments", describeMessages(Attachments.list(message)));
        }
        Map<String, String> headers = new LinkedHashMap<>();
        message.headers.forEach((name, value) -> headers.put(name, value.toString()));
        report.put("metadata", metadata);
        report.put("headers", headers);
        if (message.bytes.length <= MAX_BODY_BYTES) {
            report.put(
                    message.isText() ? "text" : "base64",
                    message.isText() ? message.getText() : Base64.getEncoder().encodeToString(message.bytes));
        }
        return report;
    }
}
