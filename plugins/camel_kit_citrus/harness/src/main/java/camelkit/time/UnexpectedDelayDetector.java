package camelkit.time;

import camelkit.core.ExampleContext;
import camelkit.core.HarnessConfig;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;

/** Compares the length of each delay, which takes no real time, with the time that the example waits. */
public final class UnexpectedDelayDetector {
    private final ExampleContext context;
    private final ConcurrentSkipListMap<Long, String> descriptionsByEndTime = new ConcurrentSkipListMap<>();
    private long inputMillis;
    /** The delay of the last input message. */
    private long delayedMillis;

    private String delayStep;

    public UnexpectedDelayDetector(ExampleContext context) {
        this.context = context;
    }

    public synchronized void startInput() {
        inputMillis = context.idleMonitor.clock.getTimeMillis();
        clearDelay();
    }

    /** Called when a {@code wait} had another effect, so that it says nothing about the length of a delay. */
    public synchronized void clearDelay() {
        delayedMillis = 0;
        delayStep = null;
    }

    /** Records that {@code step} delays a message by {@code millis}. Steps outside the flows under test are ignored. */
    synchronized void recordDelay(String step, long millis) {
        boolean isInFlow = HarnessConfig.splitList(context.getSetting("routes")).stream()
                .anyMatch(file -> ("/" + file).endsWith("/" + step.split(":", 2)[0]));
        if (!isInFlow) {
            return;
        }
        long endMillis = context.idleMonitor.clock.getTimeMillis() + millis;
        if (isTooLong(millis)) {
            descriptionsByEndTime.put(endMillis, describeLateArrival(millis, step));
        }
        delayedMillis = Math.max(delayedMillis, endMillis - inputMillis);
        delayStep = step;
    }

    public boolean isTooLong(long millis) {
        return context.getSetting("delays").isEmpty()
                && millis > getMillis("maxDelay")
                && !HarnessConfig.splitList(context.getSetting("statedDelays")).contains(String.valueOf(millis));
    }

    public String describeLateArrival(long millis, String cause) {
        long maxMillis = getMillis("maxDelay");
        return "it is " + millis + " ms late (" + cause + "), and "
                + (maxMillis == 0 ? "no example waits" : "the example waits only " + maxMillis + " ms")
                + "; if the design requires this delay, put `{wait: " + millis + "ms}` after the message in `given`";
    }

    /** Describes a delay that is under half of the {@code wait} that follows the last given message. */
    public synchronized Optional<String> findShortDelay() {
        long waitMillis = getMillis("finalWait");
        return delayStep != null && delayedMillis * 2 < waitMillis
                ? Optional.of("The message is delayed by " + delayedMillis + " ms (" + delayStep
                        + "), but the example waits " + waitMillis + " ms for it. A delay is in milliseconds;"
                        + " if " + delayedMillis + " ms is required, put `{wait: " + delayedMillis
                        + "ms}` directly after the message in `given`")
                : Optional.empty();
    }

    private long getMillis(String setting) {
        return context.getSetting(setting).isEmpty() ? 0 : Long.parseLong(context.getSetting(setting));
    }

    /** Describes the unexpected delay that a message which arrives now has passed, or returns null. */
    public String describeCurrentDelay() {
        Map.Entry<Long, String> endedDelay =
                descriptionsByEndTime.floorEntry(context.idleMonitor.clock.getTimeMillis());
        return endedDelay == null ? null : endedDelay.getValue();
    }
}
