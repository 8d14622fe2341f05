package camelkit.resilience;

import camelkit.core.MessageSnapshot;

/**
 * What the design says about a sink.
 *
 * @param acceptsLoss whether its flow is at-most-once
 * @param hasHandledFailure whether an example makes it unavailable and expects no error
 * @param hasReplyBody whether an example gives it a successful reply with a body
 * @param isFallback whether an example expects a message here after another sink has failed
 * @param refusal the reply that it gives while it is unavailable
 * @param hangMillis how long it hangs; an HTTP client must time out sooner
 */
public record PlannedSink(
        String name,
        String scheme,
        boolean isSql,
        Role role,
        boolean acceptsLoss,
        boolean hasHandledFailure,
        boolean hasReplyBody,
        boolean isFallback,
        MessageSnapshot refusal,
        long hangMillis) {
    public enum Role {
        OUTPUT,
        /** It is only read. */
        LOOKUP,
        DEAD_LETTER,
        /** It stores nothing, or is the source of a called flow. */
        INTERNAL
    }

    /** Returns whether the flow reads this sink's reply, and an example shows how it goes on without one. */
    public boolean isOptional() {
        return hasHandledFailure && (hasReplyBody || role == Role.LOOKUP);
    }
}
