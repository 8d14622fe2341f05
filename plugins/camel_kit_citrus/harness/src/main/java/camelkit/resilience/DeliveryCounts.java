package camelkit.resilience;

import java.util.Map;

/**
 * What became of a scenario's messages. {@code sent} and {@code blocked} count inputs; the others count outputs, which
 * are messages at sinks and rows.
 *
 * @param blocked the inputs that wait at the source behind a message that always fails
 */
public record DeliveryCounts(int sent, int delivered, int duplicated, int deadLettered, int lost, int blocked) {
    public static final DeliveryCounts NONE = new DeliveryCounts(0, 0, 0, 0, 0, 0);

    Map<String, Integer> toReport() {
        return Map.of(
                "sent", sent,
                "delivered", delivered,
                "duplicated", duplicated,
                "deadLettered", deadLettered,
                "lost", lost,
                "blocked", blocked);
    }
}
