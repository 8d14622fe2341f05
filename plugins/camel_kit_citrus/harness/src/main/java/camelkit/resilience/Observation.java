package camelkit.resilience;

import camelkit.core.MessageSnapshot;
import java.util.List;
import java.util.Map;

/**
 * The state at the end of a scenario.
 *
 * @param arrivals the messages that each sink accepted; the rows of a table are at {@code table NAME}
 * @param sourceDeadLetterCount the inputs that the source set aside, as with {@code moveFailed}
 */
public record Observation(Map<String, List<MessageSnapshot>> arrivals, int sourceDeadLetterCount) {
    /** Returns whether a source with {@code options} sets a failed input aside instead of delivering it again. */
    public static boolean setsFailuresAside(Map<String, String> options) {
        return options.containsKey("moveFailed") || options.containsKey("onConsumeFailed");
    }

    List<MessageSnapshot> getArrivals(String sinkName) {
        return arrivals.getOrDefault(sinkName, List.of());
    }
}
