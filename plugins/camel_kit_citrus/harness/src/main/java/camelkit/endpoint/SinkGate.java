package camelkit.endpoint;

import camelkit.core.MessageSnapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Intercepts each message before its sink accepts it, and can hold or refuse it. It is inactive in an example. */
public final class SinkGate {
    private static final int MAX_LOGGED_LENGTH = 120;

    private final Map<String, Function<MessageSnapshot, MessageSnapshot>> rulesBySink = new HashMap<>();
    private final Map<String, Integer> admittedCounts = new HashMap<>();
    private volatile Consumer<String> listener;
    private final Set<String> heldSinks = new HashSet<>();
    /** The sink of each message that is held now. */
    private final List<String> waitingSends = new ArrayList<>();

    private int refusalCount;

    /** Activates the gate. {@code listener} gets a sentence for each message that the gate sees. */
    public void setListener(Consumer<String> listener) {
        this.listener = listener;
    }

    public boolean isActive() {
        return listener != null;
    }

    /** Blocks each thread that sends to {@code sinkName}, until the gate opens or the sink gets a rule. */
    public synchronized void hold(String sinkName) {
        heldSinks.add(sinkName);
    }

    /** Answers each message for {@code sinkName} with the failure {@code reply}, until {@link #open} is called. */
    public void refuse(String sinkName, MessageSnapshot reply) {
        setRule(sinkName, message -> reply);
    }

    /** Answers each message for {@code sinkName} with what {@code rule} returns for it; null admits the message. */
    public synchronized void setRule(String sinkName, Function<MessageSnapshot, MessageSnapshot> rule) {
        rulesBySink.put(sinkName, rule);
        heldSinks.remove(sinkName);
        notifyAll();
    }

    /** Releases the held messages, and admits all later ones. */
    public synchronized void open() {
        rulesBySink.clear();
        heldSinks.clear();
        notifyAll();
    }

    /** Returns the number of messages that are held now. */
    public synchronized int getHeldCount() {
        return waitingSends.size();
    }

    /** Returns whether a message for {@code sinkName} is held now. */
    public synchronized boolean isHolding(String sinkName) {
        return waitingSends.contains(sinkName);
    }

    public synchronized int getRefusalCount() {
        return refusalCount;
    }

    /** Returns the number of messages that have passed the gate to {@code sinkName}. */
    public synchronized int getAdmittedCount(String sinkName) {
        return admittedCounts.getOrDefault(sinkName, 0);
    }

    /**
     * Call this before {@code sink} takes {@code message}. It blocks while the sink is held.
     *
     * @return null to deliver the message, or else the reply to give without delivering or recording it
     */
    public synchronized MessageSnapshot admit(SinkRegistry.Sink sink, MessageSnapshot message) {
        if (!isActive()) {
            return null;
        }
        if (heldSinks.contains(sink.name)) {
            logEvent(sink, "holds", message);
            waitUntilReleased(sink);
        }
        MessageSnapshot reply =
                rulesBySink.getOrDefault(sink.name, ignored -> null).apply(message);
        if (reply == null) {
            admittedCounts.merge(sink.name, 1, Integer::sum);
        } else {
            refusalCount++;
        }
        logEvent(
                sink,
                reply == null ? "receives" : reply.metadata.containsKey("delay") ? "hangs on" : "refuses",
                message);
        return reply;
    }

    private void waitUntilReleased(SinkRegistry.Sink sink) {
        waitingSends.add(sink.name);
        try {
            while (heldSinks.contains(sink.name)) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The send to " + sink.name + " was interrupted", e);
        } finally {
            waitingSends.remove(sink.name);
        }
    }

    private void logEvent(SinkRegistry.Sink sink, String verb, MessageSnapshot message) {
        listener.accept(sink.name + " " + verb + " " + abbreviateMessage(message));
    }

    /** Returns {@code message} as one short line. */
    public static String abbreviateMessage(MessageSnapshot message) {
        String body = message.formatBody().replaceAll("\\s+", " ");
        String label = message.metadata.getOrDefault("path", message.metadata.getOrDefault("file", ""));
        String text = (label + " " + body).strip();
        return text.isEmpty()
                ? "a message with no body"
                : text.length() > MAX_LOGGED_LENGTH ? text.substring(0, MAX_LOGGED_LENGTH) + "..." : text;
    }
}
