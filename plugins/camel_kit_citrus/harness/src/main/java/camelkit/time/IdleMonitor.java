package camelkit.time;

import camelkit.core.StepTracer;
import camelkit.core.Unchecked;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.camel.CamelContext;

/** Waits until Camel is idle, and advances the virtual clock. */
public final class IdleMonitor {
    public final VirtualClock clock = new VirtualClock();
    public final TrackingThreadPoolFactory threadPools = new TrackingThreadPoolFactory(clock);

    /** The harness's threads. The test's thread never runs a route, so that it can time out on one. */
    public final ExecutorService executor = threadPools.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "camel-kit");
        thread.setDaemon(true);
        return thread;
    });

    private final List<BooleanSupplier> queueChecks = new CopyOnWriteArrayList<>();
    private final List<Future<?>> pendingTasks = new CopyOnWriteArrayList<>();
    private final long timeoutSeconds = Long.getLong("camelkit.timeout", 30);
    private final StepTracer tracer;
    private volatile String abortReason;
    private long stepCountWhenIdle;

    public IdleMonitor(StepTracer tracer) {
        this.tracer = tracer;
    }

    /** Counts Camel as busy while {@code hasQueuedMessage} is true. */
    public void trackQueue(BooleanSupplier hasQueuedMessage) {
        queueChecks.add(hasQueuedMessage);
    }

    /** Counts Camel as busy until {@code task} is done, and fails the test if it throws. Returns {@code task}. */
    public <V> Future<V> trackTask(Future<V> task) {
        pendingTasks.add(task);
        return task;
    }

    /** Runs {@code task} on a harness thread, and tracks it. */
    public <V> Future<V> submitTask(Callable<V> task) {
        return trackTask(executor.submit(task));
    }

    /** Blocks the calling thread, which must not be the test's, for {@code millis} of virtual time. */
    public void awaitDelay(long millis) {
        if (millis > 0) {
            Unchecked.call(clock.schedule(VirtualClock.TaskKind.DELAY, () -> null, millis, 0, executor)::get);
        }
    }

    /**
     * Blocks for the shorter of {@code delayMillis} and a positive {@code timeoutMillis} of virtual time, and returns
     * whether the timeout expired.
     */
    public boolean awaitReply(long delayMillis, long timeoutMillis) {
        boolean isTimedOut = timeoutMillis > 0 && delayMillis > timeoutMillis;
        awaitDelay(isTimedOut ? timeoutMillis : delayMillis);
        return isTimedOut;
    }

    /** Stops all routes at their next step, and makes {@link #waitUntilIdle} throw with {@code reason}. */
    public void abort(String reason) {
        abortReason = reason;
    }

    /** Returns whether no thread is active and no delay is pending, so that an exchange in flight cannot continue. */
    public boolean isStalled() {
        return !threadPools.hasActiveThreads() && clock.getNextDelayEnd() < 0;
    }

    public boolean isAborted() {
        return abortReason != null;
    }

    /**
     * Returns once no exchange is in flight, every queue is empty, no thread is active and {@code extraBusyCheck} is
     * false.
     *
     * @throws IdleTimeoutException after {@code camelkit.timeout} seconds, or if the test was aborted
     */
    public void waitUntilIdle(CamelContext camelContext, BooleanSupplier extraBusyCheck) {
        long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(timeoutSeconds);
        long lastActivityNanos = System.nanoTime();
        long previousActivityCount = threadPools.activityCount.get();
        for (int attempt = 1; !isAborted(); attempt++) {
            // In this order, a message that passes from a queue to a thread is seen in one or the other.
            boolean isQueued = queueChecks.stream().anyMatch(BooleanSupplier::getAsBoolean);
            boolean isBusy = extraBusyCheck.getAsBoolean()
                    || !pendingTasks.stream().allMatch(Future::isDone)
                    || threadPools.hasQueuedTasks();
            boolean isActive = threadPools.hasActiveThreads();
            boolean isDelayed = tracer.openStepCount.get() > 0 && clock.getNextDelayEnd() >= 0;
            int inFlightCount = camelContext.getInflightRepository().size();
            long activityCount = threadPools.activityCount.get();
            if (isActive
                    || activityCount != previousActivityCount
                    || clock.fireNextTask(clock.getTimeMillis(), false) != null) {
                lastActivityNanos = System.nanoTime();
            } else if (!isQueued && !isBusy && !isDelayed && inFlightCount == 0) {
                stepCountWhenIdle = tracer.stepCount.get();
                rethrowTaskFailures();
                return;
            } else if (System.nanoTime() - lastActivityNanos > TimeUnit.MILLISECONDS.toNanos(isQueued ? 200 : 1)) {
                skipNextDelay();
            }
            previousActivityCount = activityCount;
            if (System.nanoTime() > deadlineNanos) {
                abort("Camel was still busy after " + timeoutSeconds + " s, with " + inFlightCount
                        + (inFlightCount == 1 ? " message" : " messages") + " in flight");
            }
            LockSupport.parkNanos(Math.min(attempt * 20_000L, 2_000_000));
        }
        throw new IdleTimeoutException(abortReason);
    }

    /**
     * Advances the clock by {@code millis}, and waits until Camel is idle after each task that becomes due.
     *
     * @param includesSources whether timers and polls fire too
     */
    public void advanceClock(CamelContext camelContext, long millis, boolean includesSources) {
        long endMillis = clock.getTimeMillis() + millis;
        for (VirtualClock.Task<?> task; (task = clock.fireNextTask(endMillis, includesSources)) != null; ) {
            long previousStepCount = stepCountWhenIdle;
            waitUntilIdle(camelContext, () -> false);
            if (stepCountWhenIdle == previousStepCount) {
                clock.suspendTask(task);
            } else {
                clock.resumeTasks();
            }
        }
        clock.resumeTasks();
    }

    /** Advances the clock to the end of the next delay, if there is one. Called when all threads are parked. */
    private void skipNextDelay() {
        long dueMillis = clock.getNextDelayEnd();
        if (dueMillis >= 0) {
            clock.fireNextTask(dueMillis, false);
        }
    }

    /** Removes the completed tasks and throws their failures, which would otherwise look like missing messages. */
    private void rethrowTaskFailures() {
        for (Future<?> task : pendingTasks) {
            if (task.isDone()) {
                pendingTasks.remove(task);
                Unchecked.call(task::get);
            }
        }
    }
}
