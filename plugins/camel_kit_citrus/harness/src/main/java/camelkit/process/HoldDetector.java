package camelkit.process;

import camelkit.core.ExampleContext;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Ends the wait for Camel to become idle when a sink holds a message, and nothing else can make progress. */
final class HoldDetector {
    /** How long flows that share a process wait for one whose sink holds nothing yet. That one then runs on its own. */
    private static final long OTHER_FLOWS_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Thrown from the wait, on the thread that executes the task. */
    static final class MessageHeldException extends RuntimeException {}

    private final ExampleContext context;
    private final List<String> sinkNames;
    private long quietActivityCount = -1;
    private long quietSinceNanos;

    private HoldDetector(ExampleContext context, List<String> sinkNames) {
        this.context = context;
        this.sinkNames = sinkNames;
    }

    /** Makes {@code sinkNames} hold their messages. Call it before any fixture registers an idle check. */
    static void install(ExampleContext context, List<String> sinkNames) {
        sinkNames.forEach(context.gate::hold);
        context.idleMonitor.trackQueue(new HoldDetector(context, sinkNames)::checkHeldMessages);
    }

    /** Returns whether a message is held. Throws once two successive calls have found everything else parked. */
    private boolean checkHeldMessages() {
        if (context.gate.getHeldCount() == 0) {
            return false;
        }
        context.idleMonitor.threadPools.trackedThreads.removeIf(HoldDetector::isAwaitingHttpResponse);
        long activityCount = context.idleMonitor.threadPools.activityCount.get();
        if (!context.idleMonitor.isStalled()) {
            quietActivityCount = -1;
        } else if (activityCount != quietActivityCount) {
            quietActivityCount = activityCount;
            quietSinceNanos = System.nanoTime();
        } else if (sinkNames.stream().allMatch(context.gate::isHolding)
                || System.nanoTime() - quietSinceNanos > OTHER_FLOWS_TIMEOUT_NANOS) {
            throw new MessageHeldException();
        }
        return true;
    }

    /** An HTTP sink holds a message in its server. The sender then reads from a socket, and seems to be active. */
    private static boolean isAwaitingHttpResponse(Thread thread) {
        StackTraceElement[] frames = thread.getStackTrace();
        return frames.length > 0
                && frames[0].getClassName().startsWith("sun.nio.ch.")
                && Arrays.stream(frames)
                        .anyMatch(frame -> frame.getMethodName().matches("receiveResponseHeader|parseHTTPHeader"));
    }
}
