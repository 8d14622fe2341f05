package camelkit.assertion;

import camelkit.core.MessageSnapshot;
import camelkit.endpoint.SinkRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.citrusframework.context.TestContext;
import org.citrusframework.exceptions.ValidationException;
import org.citrusframework.message.DefaultMessage;
import org.citrusframework.message.Message;
import org.citrusframework.validation.MessageValidator;
import org.citrusframework.validation.context.ValidationContext;
import org.citrusframework.validation.context.ValidationStatus;

/** The Citrus validator {@code exact}, which replaces Citrus's validators since those accept some wrong messages. */
public final class ExactMessageValidator implements MessageValidator<ValidationContext> {
    private final SinkRegistry sinks;
    private final Map<String, UnorderedMessageMatcher> matchersBySink = new HashMap<>();
    private SinkRegistry.Sink currentSink;
    private Map<String, Object> mismatch;
    private boolean isComplete;
    private boolean isObservation;

    public ExactMessageValidator(SinkRegistry sinks) {
        this.sinks = sinks;
    }

    /** Returns the first failed assertion as a JSON object, or null. */
    public Map<String, Object> getMismatch() {
        return mismatch;
    }

    /** Returns whether {@link #assertNoOtherMessages} has passed. */
    public boolean isComplete() {
        return isComplete;
    }

    /** Returns the next message of the sink {@code sinkName}, which the next validation then examines. */
    public Message receiveNextMessage(String sinkName) {
        currentSink = sinks.getSink(sinkName);
        if (currentSink.examinedCount == currentSink.messages.size()) {
            throw recordMismatch(currentSink.examinedCount + 1, "missing", new Difference("it did not arrive"));
        }
        int index = currentSink.examinedCount;
        currentSink.examinedCount = sinkName.equals(SinkRegistry.ERROR) ? currentSink.messages.size() : index + 1;
        return new DefaultMessage(currentSink.messages.get(index).formatBody());
    }

    /**
     * Fails if a sink has an unexamined message before or after {@code expireTimeouts} runs, or if
     * {@code findViolation} describes a defect.
     *
     * @return null, on which Citrus's {@code expectTimeout} passes
     */
    public Message assertNoOtherMessages(Runnable expireTimeouts, Supplier<Optional<String>> findViolation) {
        assertAllExamined("unexpected");
        Optional<String> violation = findViolation.get();
        expireTimeouts.run();
        assertAllExamined("late");
        if (violation.isPresent()) {
            mismatch = Map.of("place", "route", "number", 1, "kind", "violation", "difference", violation.get());
            throw new ValidationException(violation.get());
        }
        isComplete = true;
        return null;
    }

    /** Ends a test that only observes the messages. Returns null, on which Citrus's {@code expectTimeout} passes. */
    public Message acceptAllMessages() {
        isObservation = true;
        isComplete = true;
        return null;
    }

    /** Returns whether the test ended with {@link #acceptAllMessages}. */
    public boolean isObservation() {
        return isObservation;
    }

    private void assertAllExamined(String mismatchKind) {
        currentSink = sinks.findUnexaminedSink().orElse(null);
        if (currentSink != null) {
            int index = currentSink.examinedCount;
            UnorderedMessageMatcher matcher = matchersBySink.get(currentSink.name);
            MessageSnapshot surplus =
                    matcher == null || matcher.listUnassigned().isEmpty()
                            ? currentSink.messages.get(index)
                            : matcher.listUnassigned().get(0);
            String fileLine =
                    surplus.metadata.containsKey("file") ? "file: " + surplus.metadata.get("file") + "\n" : "";
            String text = (fileLine + surplus.formatBody()).stripTrailing();
            throw recordMismatch(
                    index + 1, mismatchKind, new Difference("it was not expected: " + surplus, null, text));
        }
    }

    @Override
    public boolean supportsMessageType(String type, Message message) {
        return true;
    }

    @Override
    public void validateMessage(
            Message received, Message control, TestContext testContext, List<ValidationContext> validationContexts) {
        MessageSnapshot expected = MessageSnapshot.fromCitrusMessage(control);
        Difference difference = expected.metadata.containsKey("order")
                ? matchersBySink
                        .computeIfAbsent(currentSink.name, name -> new UnorderedMessageMatcher(currentSink.messages))
                        .addExpected(expected)
                : MessageComparator.findDifference(expected, currentSink.messages.get(currentSink.examinedCount - 1));
        if (difference != null) {
            throw recordMismatch(currentSink.examinedCount, "different", difference);
        }
        // Citrus's header validation runs next, and supports neither the metadata nor the matchers.
        control.getHeaders().keySet().removeIf(name -> !name.startsWith("citrus_"));
        validationContexts.forEach(validation -> validation.updateStatus(ValidationStatus.PASSED));
    }

    private ValidationException recordMismatch(int number, String kind, Difference difference) {
        mismatch = new HashMap<>(Map.of("place", currentSink.name, "number", number, "kind", kind));
        mismatch.put("difference", difference.description());
        mismatch.put("values", difference.toReport());
        return new ValidationException(currentSink.name + ", message " + number + ": " + difference.description());
    }
}
