package camelkit.endpoint;

import camelkit.core.MessageSnapshot;
import camelkit.core.VariableTracker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The sinks of a test, each with the messages that it has received and its scripted replies. */
public final class SinkRegistry {
    public static final String REPLY = "reply";
    public static final String ERROR = "error";
    /** The metadata key for the URI of a request whose host matches a sink and whose path does not. */
    public static final String ACTUAL_URI = "astray";

    /** The metadata key for an error in how a message was sent, which fails it whatever its content. */
    public static final String SEND_ERROR = "fault";

    /** The metadata key that marks a Kafka record whose value is null. */
    public static final String TOMBSTONE = "tombstone";

    private final Map<String, Sink> sinksByName = new LinkedHashMap<>();
    private final Map<String, String> declaredUris = new LinkedHashMap<>();
    private final Map<String, EndpointUri> resolvedUris = new LinkedHashMap<>();
    private final List<Map<String, Object>> messageReports = new ArrayList<>();
    private final Supplier<String> describeDelay;
    private final VariableTracker variables;
    private BiConsumer<String, MessageSnapshot> listener = (name, message) -> {};

    /** @param describeDelay describes the unexpected delay of a message that arrives now, or returns null */
    public SinkRegistry(Supplier<String> describeDelay, VariableTracker variables) {
        this.describeDelay = describeDelay;
        this.variables = variables;
    }

    public final class Sink {
        public final String name;
        public final List<MessageSnapshot> messages = new ArrayList<>();
        public final List<MessageSnapshot> replies = new ArrayList<>();
        /** The number of messages that the test has examined. */
        public int examinedCount;
        /** Whether the example accepts any messages here. */
        public boolean isUnchecked;

        private int callCount;

        private Sink(String name) {
            this.name = name;
        }

        public boolean isDeclared() {
            return declaredUris.containsKey(name);
        }

        /** Returns the reply for the next call. The last reply repeats; with none, the reply is empty. */
        public MessageSnapshot takeNextReply() {
            synchronized (SinkRegistry.this) {
                MessageSnapshot reply = replies.isEmpty()
                        ? new MessageSnapshot()
                        : replies.get(Math.min(callCount++, replies.size() - 1));
                variables.acceptReply(reply);
                return reply;
            }
        }

        public void recordMessage(MessageSnapshot snapshot) {
            snapshot.withMetadata(SEND_ERROR, describeDelay.get());
            variables.attachVariables(snapshot);
            synchronized (SinkRegistry.this) {
                messages.add(snapshot);
                Map<String, Object> report = snapshot.toReport();
                report.put("place", name);
                messageReports.add(report);
                listener.accept(name, snapshot);
            }
        }
    }

    public synchronized void declareSink(String name, String uri) {
        declaredUris.put(name, uri);
    }

    /** Passes each recorded message, with the name of its sink, to {@code listener}. */
    public synchronized void setListener(BiConsumer<String, MessageSnapshot> listener) {
        this.listener = listener;
    }

    /** Returns how many of its replies each sink has given, by its name. */
    public synchronized Map<String, Integer> getCallCounts() {
        Map<String, Integer> counts = new LinkedHashMap<>();
        sinksByName.forEach((name, sink) -> counts.put(name, sink.callCount));
        return counts;
    }

    public synchronized void setCallCounts(Map<String, Integer> counts) {
        counts.forEach((name, count) -> getSink(name).callCount = count);
    }

    public synchronized Sink getSink(String name) {
        return sinksByName.computeIfAbsent(name, Sink::new);
    }

    /** Returns the declared sink whose URI matches {@code actual} best. */
    public synchronized Optional<Sink> findDeclaredSink(EndpointUri actual, UnaryOperator<String> resolvePlaceholders) {
        if (resolvedUris.size() < declaredUris.size()) {
            declaredUris.forEach((name, uri) -> resolvedUris.put(
                    name, EndpointUri.of(resolvePlaceholders.apply(uri)).unwrap()));
        }
        EndpointUri target = actual.unwrap();
        return resolvedUris.entrySet().stream()
                .filter(entry -> entry.getValue().matchesUri(target))
                .max(Comparator.comparing(entry -> entry.getValue().computeMatchScore(target)))
                .map(entry -> getSink(entry.getKey()));
    }

    /** Returns the declared sink on the host of {@code actual} whose path has the longest common prefix with it. */
    public synchronized Optional<Sink> findNearestSink(EndpointUri actual) {
        return resolvedUris.entrySet().stream()
                .filter(entry -> entry.getValue()
                        .withPath(entry.getValue().getHost())
                        .matchesUri(actual.withPath(actual.getHost())))
                .max(Comparator.comparing(entry -> Arrays.mismatch(
                        entry.getValue().path().toCharArray(), actual.path().toCharArray())))
                .map(entry -> getSink(entry.getKey()));
    }

    /** Returns a sink with a message that the test has not examined. */
    public synchronized Optional<Sink> findUnexaminedSink() {
        return sinksByName.values().stream()
                .filter(sink -> !sink.isUnchecked && sink.examinedCount < sink.messages.size())
                .findFirst();
    }

    /** Returns the number of the example's replies that no call has received yet. */
    public synchronized int countUnusedReplies() {
        return sinksByName.values().stream()
                .mapToInt(sink -> Math.max(0, sink.replies.size() - sink.callCount))
                .sum();
    }

    /** Returns whether a sink that has been called has a further reply for its next call. */
    public synchronized boolean hasNextReply() {
        return sinksByName.values().stream()
                .anyMatch(sink -> sink.callCount > 0 && sink.callCount < sink.replies.size());
    }

    /** Returns whether a sink's next reply is its first, is an authentication challenge, and has a successor. */
    public synchronized boolean hasPendingChallenge() {
        return sinksByName.values().stream()
                .filter(sink -> sink.callCount == 0 && sink.replies.size() > 1)
                .map(sink -> sink.replies.get(0))
                .anyMatch(reply ->
                        "401".equals(reply.metadata.get("status")) && reply.headers.containsKey("WWW-Authenticate"));
    }

    public synchronized int countMessages() {
        return messageReports.size();
    }

    public synchronized Map<String, Integer> countMessagesBySink() {
        Map<String, Integer> counts = new LinkedHashMap<>();
        sinksByName.forEach((name, sink) -> counts.put(name, sink.messages.size()));
        return counts;
    }

    public synchronized List<Map<String, Object>> listMessageReports() {
        return List.copyOf(messageReports);
    }

    public synchronized Map<String, List<MessageSnapshot>> copyMessagesBySink() {
        Map<String, List<MessageSnapshot>> messages = new LinkedHashMap<>();
        sinksByName.forEach((name, sink) -> messages.put(name, List.copyOf(sink.messages)));
        return messages;
    }

    /** Forgets the messages of each sink whose name {@code isSelected}. */
    public synchronized void clearMessages(Predicate<String> isSelected) {
        sinksByName.values().stream().filter(sink -> isSelected.test(sink.name)).forEach(sink -> sink.messages.clear());
        messageReports.removeIf(report -> isSelected.test((String) report.get("place")));
    }

    /** Returns the number of scripted replies that each sink has given, by sink name. */
    public synchronized Map<String, Integer> copyCallCounts() {
        Map<String, Integer> counts = new LinkedHashMap<>();
        sinksByName.forEach((name, sink) -> counts.put(name, sink.callCount));
        return counts;
    }

    /** Makes each sink repeat the replies that it has given since {@link #copyCallCounts} returned {@code counts}. */
    public synchronized void restoreCallCounts(Map<String, Integer> counts) {
        sinksByName.forEach((name, sink) -> sink.callCount = counts.getOrDefault(name, 0));
    }
}
