package camelkit.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import camelkit.endpoint.EndpointUri;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.StreamCache;
import org.apache.camel.WrappedFile;
import org.apache.camel.util.IOHelper;
import org.apache.camel.util.json.Jsoner;

/** A message that is independent of Camel and Citrus: an input, a reply, an expected or an actual message. */
public final class MessageSnapshot {
    /** The prefix of the Citrus headers that hold metadata. */
    public static final String METADATA_PREFIX = "camelkit.";

    private static final String ESCAPE_PREFIX = "escaped:";
    private static final int MAX_TEXT_LENGTH = 2000;

    public final Map<String, Object> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    /** By key: key, file, method, path, status, error, errorType, delay, order, growing, bodyClass. */
    public final Map<String, String> metadata = new LinkedHashMap<>();
    /** One of json, xml, text and binary; null if the example gives no body. */
    public String bodyType;

    public byte[] bytes = new byte[0];
    public Charset charset = UTF_8;
    /** The JSON form of an actual body that is a Java map, collection or array; else null. */
    public JsonValue structuredBody;
    /** The expected values in the body by path, or null. */
    public JsonObject bodyParts;
    /** The exchange variables by name; null if the example lists none, or if they were not captured. */
    public JsonObject variables;
    /** The exception that reached the source, or null. */
    public Throwable failure;

    public static MessageSnapshot fromCitrusMessage(org.citrusframework.message.Message source) {
        MessageSnapshot snapshot = new MessageSnapshot();
        source.getHeaders()
                .forEach((name, value) -> snapshot.addCitrusHeader(name, unescapeText(String.valueOf(value))));
        for (String name : HarnessConfig.splitList(snapshot.metadata.getOrDefault("typed", ""))) {
            snapshot.headers.computeIfPresent(name, (key, text) -> parseScalar((String) text));
        }
        String payload = unescapeText(Objects.toString(source.getPayload(String.class), ""));
        snapshot.setBody(snapshot.metadata.remove("body"), payload);
        snapshot.bodyParts = parseObject(snapshot.metadata.remove("bodyParts"));
        snapshot.variables = parseObject(snapshot.metadata.remove("variables"));
        return snapshot;
    }

    private static JsonObject parseObject(String json) {
        return json == null ? null : Json.parse(json).asObject();
    }

    /** Sets the body to {@code payload}, which is a path if {@code kind} is "file", and Base64 if it is "binary". */
    void setBody(String kind, String payload) {
        bodyType = kind;
        if ("file".equals(bodyType)) {
            bytes = Unchecked.call(
                    () -> Files.readAllBytes(HarnessConfig.getProjectDirectory().resolve(payload)));
            bodyType = !isText()
                    ? "binary"
                    : payload.matches("(?i).*\\.json")
                            ? "json"
                            : getText().stripLeading().startsWith("<") ? "xml" : "text";
        } else {
            bytes = "binary".equals(bodyType) ? Base64.getMimeDecoder().decode(payload) : payload.getBytes(UTF_8);
        }
    }

    /** Decodes {@code source}. Text that Citrus would evaluate or trim is percent-encoded in the test. */
    private static String unescapeText(String source) {
        return source.startsWith(ESCAPE_PREFIX) ? EndpointUri.decode(source.substring(ESCAPE_PREFIX.length())) : source;
    }

    private void addCitrusHeader(String name, String value) {
        if (name.startsWith(METADATA_PREFIX + "header.")) {
            headers.put(EndpointUri.decode(name.substring((METADATA_PREFIX + "header.").length())), value);
        } else if (name.startsWith(METADATA_PREFIX)) {
            metadata.put(name.substring(METADATA_PREFIX.length()), value);
        } else if (!name.startsWith("citrus_")) {
            headers.put(name, value);
        }
    }

    static Object parseScalar(String text) {
        if (text.equals("true") || text.equals("false")) {
            return Boolean.valueOf(text);
        }
        if (text.matches("-?\\d{1,18}")) {
            long number = Long.parseLong(text);
            return number == (int) number ? (Object) (int) number : (Object) number;
        }
        return Double.valueOf(text);
    }

    /**
     * Copies {@code message} with its body as bytes. A Map that was never marshalled becomes its {@code toString()}.
     */
    public static MessageSnapshot fromCamelMessage(Message message) {
        Object body = message.getBody();
        MessageSnapshot snapshot = new MessageSnapshot();
        if (body instanceof StreamCache cache) {
            cache.reset();
        }
        if (body instanceof byte[]
                || body instanceof InputStream
                || body instanceof StreamCache
                || body instanceof WrappedFile
                || body instanceof ByteBuffer
                || body instanceof File) {
            snapshot.bytes = Objects.requireNonNullElse(message.getBody(byte[].class), snapshot.bytes);
        } else if (body != null) {
            snapshot.bytes = Objects.toString(message.getBody(String.class), "").getBytes(UTF_8);
        }
        if (body instanceof StreamCache cache) {
            cache.reset();
        }
        if (JsonEncoder.isStructure(body)) {
            snapshot.structuredBody = JsonEncoder.encodeValue(body, message.getExchange());
        }
        snapshot.variables = VariableTracker.captureVariables(message.getExchange());
        message.getHeaders().forEach((name, value) -> {
            if (value != null && !name.equals(Exchange.REDELIVERY_DELAY)) {
                snapshot.headers.put(
                        name, value instanceof byte[] rawBytes ? new String(rawBytes, UTF_8) : value.toString());
            }
        });
        return snapshot;
    }

    public MessageSnapshot copy() {
        MessageSnapshot copy = new MessageSnapshot();
        copy.headers.putAll(headers);
        copy.metadata.putAll(metadata);
        copy.bodyType = bodyType;
        copy.bytes = bytes;
        copy.charset = charset;
        copy.structuredBody = structuredBody;
        copy.bodyParts = bodyParts;
        copy.variables = variables;
        copy.failure = failure;
        return copy;
    }

    /** Sets the metadata {@code key}, unless {@code value} is null, and returns this. */
    public MessageSnapshot withMetadata(String key, Object value) {
        if (value != null) {
            metadata.put(key, value instanceof byte[] rawBytes ? new String(rawBytes, UTF_8) : value.toString());
        }
        return this;
    }

    public String getText() {
        return new String(bytes, charset);
    }

    /** Returns whether the body stands for a Java object. */
    public boolean hasObjectBody() {
        return metadata.containsKey("bodyClass");
    }

    /** Returns the body for a Camel message: bytes, a string, a new object of the example's class, or null. */
    public Object getBody() {
        if (hasObjectBody()) {
            Object json = "json".equals(bodyType) ? Unchecked.call(() -> Jsoner.deserialize(getText())) : getText();
            return JsonBinder.bindBody(json, ReflectionUtils.loadClass(metadata.get("bodyClass")));
        }
        return bodyType == null ? null : bodyType.equals("binary") ? bytes : getText();
    }

    public boolean isText() {
        return Arrays.equals(getText().getBytes(charset), bytes) && getText().indexOf(0) < 0;
    }

    /** Returns the exception that this reply simulates, or null. */
    public Exception createFailure() {
        String type = metadata.get("errorType");
        if (type != null) {
            return ReflectionUtils.createException(ReflectionUtils.loadClass(type), metadata.get("error"));
        }
        return metadata.containsKey("error") ? new IOException(metadata.get("error")) : null;
    }

    /** Returns the virtual time that passes before this reply arrives. */
    public long getDelayMillis() {
        return Long.parseLong(metadata.getOrDefault("delay", "0"));
    }

    public String getContentType() {
        return switch (bodyType) {
            case "json" -> "application/json";
            case "xml" -> "application/xml; charset=UTF-8";
            case "binary" -> "application/octet-stream";
            default -> "text/plain; charset=UTF-8";
        };
    }

    /** Creates a snapshot of an HTTP request or response, with the charset of its Content-Type. */
    public static MessageSnapshot fromHttpMessage(Map<String, List<String>> headers, byte[] body) {
        MessageSnapshot snapshot = new MessageSnapshot();
        headers.forEach((name, values) -> snapshot.headers.put(name, String.join(", ", values)));
        snapshot.bytes = body;
        String type = Objects.toString(snapshot.headers.get("Content-Type"), "");
        snapshot.charset = Charset.forName(IOHelper.getCharsetNameFromContentType(type));
        return snapshot;
    }

    public String formatBody() {
        return truncate(isText() ? getText() : "base64 " + Base64.getEncoder().encodeToString(bytes));
    }

    public static String truncate(String text) {
        return text.length() > MAX_TEXT_LENGTH ? text.substring(0, MAX_TEXT_LENGTH) + "..." : text;
    }

    public Map<String, Object> toReport() {
        Map<String, Object> report = new LinkedHashMap<>(metadata);
        report.computeIfPresent(Attachments.METADATA_KEY, (key, json) -> truncate(json.toString()));
        Map<String, String> reportedHeaders = new LinkedHashMap<>();
        headers.forEach((name, value) -> reportedHeaders.put(name, truncate(value.toString())));
        report.put("body", formatBody());
        report.put("headers", reportedHeaders);
        if (variables != null) {
            Map<String, String> reportedVariables = new LinkedHashMap<>();
            for (JsonObject.Member variable : variables) {
                JsonValue value = variable.getValue();
                reportedVariables.put(
                        variable.getName(), truncate(value.isString() ? value.asString() : value.toString()));
            }
            report.put("variables", reportedVariables);
        }
        return report;
    }

    @Override
    public String toString() {
        return (metadata.isEmpty() ? "" : metadata + " ") + formatBody();
    }
}
