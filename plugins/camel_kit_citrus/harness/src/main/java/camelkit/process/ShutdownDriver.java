package camelkit.process;

import camelkit.core.ExampleContext;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Keeps a message held until Camel's shutdown waits for it, and then runs the virtual clock until the JVM exits. */
final class ShutdownDriver {
    /** After this time the message is released anyway, since another part of the shutdown may be waiting for it. */
    private static final long MAX_HOLD_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final long POLL_INTERVAL_MILLIS = 10;
    private static final int MIN_BLOCKED_SAMPLES = 3;

    private final ExampleContext context;
    private final CountDownLatch signal = new CountDownLatch(1);

    /** Create it before the signal is sent. */
    ShutdownDriver(ExampleContext context) {
        this.context = context;
        Runtime.getRuntime().addShutdownHook(new Thread(signal::countDown));
    }

    /** Calls {@code releaseMessages} during the shutdown. It returns only by an exception. */
    void driveShutdown(Runnable releaseMessages) throws InterruptedException {
        signal.await();
        Set<Thread> threads = context.idleMonitor.threadPools.trackedThreads;
        long deadlineNanos = System.nanoTime() + MAX_HOLD_NANOS;
        for (int blockedCount = 0; blockedCount < MIN_BLOCKED_SAMPLES && System.nanoTime() < deadlineNanos; ) {
            Thread.sleep(POLL_INTERVAL_MILLIS);
            boolean isBlocked = threads.stream()
                    .anyMatch(thread -> isShutdownThread(thread) && thread.getState() != Thread.State.RUNNABLE);
            blockedCount = isBlocked ? blockedCount + 1 : 0;
        }
        // It sleeps between its checks, which would keep the virtual clock from passing a delay.
        threads.removeIf(ShutdownDriver::isShutdownThread);
        context.tracer.keepRetryDelays();
        releaseMessages.run();
        while (true) {
            context.idleMonitor.waitUntilIdle(context.getCamelContext(), () -> false);
            Thread.sleep(POLL_INTERVAL_MILLIS);
        }
    }

    private static boolean isShutdownThread(Thread thread) {
        return thread.getName().contains("ShutdownTask");
    }
}
