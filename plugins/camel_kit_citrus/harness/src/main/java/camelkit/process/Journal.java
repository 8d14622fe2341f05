package camelkit.process;

import camelkit.core.MessageSnapshot;
import camelkit.core.Unchecked;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** A file of JSON lines, in which a process reports to the test's JVM. What it has written survives SIGKILL. */
final class Journal {
    private final Path file;
    private long readOffset;
    private boolean hasStart;

    Journal(ProcessTask task) {
        file = task.workDirectory().resolve("journal-" + task.number() + ".jsonl");
    }

    /** Writes a sentence for the timeline. */
    void writeEvent(String event) {
        writeEntry(new JsonObject().add("event", event));
    }

    void writeStart() {
        writeEntry(new JsonObject().add("start", true));
    }

    /** Returns whether one of the entries that were read says that Camel has started. */
    boolean hasStart() {
        return hasStart;
    }

    void writeArrival(String sinkName, MessageSnapshot message) {
        writeEntry(new JsonObject()
                .add("sink", sinkName)
                .add("headers", toJson(message.headers))
                .add("metadata", toJson(message.metadata))
                .add("structuredBody", Objects.requireNonNullElse(message.structuredBody, Json.NULL))
                .add("variables", message.variables == null ? Json.NULL : message.variables)
                .add("bodyType", message.bodyType)
                .add("charset", message.charset.name())
                .add("bytes", Base64.getEncoder().encodeToString(message.bytes)));
    }

    void writeOutcome(Outcome outcome) {
        writeEntry(new JsonObject().add("outcome", outcome.toJson()));
    }

    /** A stream, unlike a channel, also writes on a thread that a forced shutdown has interrupted. */
    private synchronized void writeEntry(JsonObject entry) {
        Unchecked.run(() -> {
            try (OutputStream output = new FileOutputStream(file.toFile(), true)) {
                output.write((entry + "\n").getBytes(StandardCharsets.UTF_8));
            }
        });
    }

    /** Reads the complete entries that are new since the last call, and returns the outcome if it is one of them. */
    Optional<Outcome> readEntries(Consumer<String> addEvent, Map<String, List<MessageSnapshot>> arrivals)
            throws IOException {
        Optional<Outcome> outcome = Optional.empty();
        for (String line : readNewLines()) {
            JsonObject entry = Json.parse(line).asObject();
            if (entry.get("event") != null) {
                addEvent.accept(entry.get("event").asString());
            } else if (entry.get("start") != null) {
                hasStart = true;
            } else if (entry.get("outcome") != null) {
                outcome = Optional.of(Outcome.fromJson(entry.get("outcome").asObject()));
            } else {
                arrivals.computeIfAbsent(entry.get("sink").asString(), name -> new ArrayList<>())
                        .add(parseMessage(entry));
            }
        }
        return outcome;
    }

    private List<String> readNewLines() throws IOException {
        if (!Files.exists(file)) {
            return List.of();
        }
        try (RandomAccessFile input = new RandomAccessFile(file.toFile(), "r")) {
            byte[] content = new byte[Math.toIntExact(input.length() - readOffset)];
            input.seek(readOffset);
            input.readFully(content);
            int length = content.length;
            while (length > 0 && content[length - 1] != '\n') {
                length--;
            }
            readOffset += length;
            return new String(content, 0, length, StandardCharsets.UTF_8)
                    .lines()
                    .toList();
        }
    }

    private static JsonObject toJson(Map<String, ?> values) {
        JsonObject json = new JsonObject();
        values.forEach((name, value) -> json.add(name, String.valueOf(value)));
        return json;
    }

    private static MessageSnapshot parseMessage(JsonObject entry) {
        MessageSnapshot message = new MessageSnapshot();
        entry.get("headers")
                .asObject()
                .forEach(header ->
                        message.headers.put(header.getName(), header.getValue().asString()));
        entry.get("metadata")
                .asObject()
                .forEach(item ->
                        message.metadata.put(item.getName(), item.getValue().asString()));
        message.bodyType =
                entry.get("bodyType").isNull() ? null : entry.get("bodyType").asString();
        message.structuredBody = entry.get("structuredBody").isNull() ? null : entry.get("structuredBody");
        message.variables = entry.get("variables") instanceof JsonObject variables ? variables : null;
        message.charset = Charset.forName(entry.get("charset").asString());
        message.bytes = Base64.getDecoder().decode(entry.get("bytes").asString());
        return message;
    }
}
