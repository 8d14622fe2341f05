package camelkit.time;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import org.apache.camel.spi.ThreadPoolFactory;
import org.apache.camel.spi.ThreadPoolProfile;
import org.apache.camel.util.concurrent.CamelThreadFactory;
import org.apache.camel.util.concurrent.RejectableThreadPoolExecutor;

/** Creates all of Camel's thread pools, and tracks whether any of their threads is active. */
public final class TrackingThreadPoolFactory implements ThreadPoolFactory {
    /** Incremented on every event. A scan of all threads is consistent if the count did not change during it. */
    public final AtomicLong activityCount = new AtomicLong();
    /** The threads that may be active: those that run a task or a step, and those of resequencers. */
    public final Set<Thread> trackedThreads = ConcurrentHashMap.newKeySet();

    private final AtomicInteger activeScopeCount = new AtomicInteger();
    private final VirtualClock clock;
    private final List<TrackingPool> pools = new CopyOnWriteArrayList<>();

    TrackingThreadPoolFactory(VirtualClock clock) {
        this.clock = clock;
    }

    /** A section of code that counts as activity until it is closed. */
    public interface ActiveScope extends AutoCloseable {
        @Override
        void close();
    }

    /** Opens a scope for a wait on a server, which would otherwise look like a wait on the virtual clock. */
    public ActiveScope markActive() {
        activeScopeCount.incrementAndGet();
        return () -> {
            activityCount.incrementAndGet();
            activeScopeCount.decrementAndGet();
        };
    }

    /** Returns whether any thread can make progress without another thread or the clock. */
    boolean hasActiveThreads() {
        return activeScopeCount.get() > 0
                || pools.stream().anyMatch(TrackingPool::isStartingTask)
                || !trackedThreads.stream().allMatch(TrackingThreadPoolFactory::isParked);
    }

    boolean hasQueuedTasks() {
        return pools.stream().anyMatch(pool -> !pool.isShutdown() && pool.queuedCount.get() > 0);
    }

    /** Returns whether {@code thread} waits for another thread. A released latch shows as state 0. */
    private static boolean isParked(Thread thread) {
        Object blocker = LockSupport.getBlocker(thread);
        return !thread.isAlive()
                || blocker instanceof Condition
                || blocker == null
                        && thread.getState() == Thread.State.WAITING
                        && LockSupport.getBlocker(thread) == null
                || blocker instanceof Future<?> result && !result.isDone()
                || blocker instanceof AbstractQueuedSynchronizer
                        && !blocker.toString().contains("State = 0")
                || isWaitingForJmsMessage(thread);
    }

    /**
     * ActiveMQ Classic's and Qpid's clients wait on a monitor with a timeout, which looks like a thread that sleeps.
     */
    private static boolean isWaitingForJmsMessage(Thread thread) {
        return thread.getState() == Thread.State.TIMED_WAITING
                && Arrays.stream(thread.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().startsWith("org.springframework.jms.listener.")
                                && frame.getMethodName().equals("receiveMessage"));
    }

    @Override
    public ExecutorService newCachedThreadPool(ThreadFactory factory) {
        return new TrackingPool(0, Integer.MAX_VALUE, new SynchronousQueue<>(), factory, null);
    }

    @Override
    public ExecutorService newThreadPool(ThreadPoolProfile profile, ThreadFactory factory) {
        boolean hasQueue = profile.getMaxQueueSize() > 0;
        BlockingQueue<Runnable> queue =
                hasQueue ? new LinkedBlockingQueue<>(profile.getMaxQueueSize()) : new SynchronousQueue<>();
        return new TrackingPool(
                profile.getPoolSize(),
                Math.max(1, profile.getMaxPoolSize()),
                queue,
                factory,
                profile.getRejectedExecutionHandler());
    }

    @Override
    public ScheduledExecutorService newScheduledThreadPool(ThreadPoolProfile profile, ThreadFactory factory) {
        // Camel's Kafka consumer connects on this pool, and cannot stop before it has.
        if (factory instanceof CamelThreadFactory named && named.getName().equals("KafkaReconnect")) {
            return Executors.newSingleThreadScheduledExecutor(factory);
        }
        return String.valueOf(profile.getId()).matches("(Ftp|Sftp)Reconnect")
                ? new ConnectScheduler(factory)
                : new VirtualScheduler(Math.max(1, profile.getPoolSize()), factory);
    }

    private class TrackingPool extends RejectableThreadPoolExecutor {
        private final AtomicInteger queuedCount = new AtomicInteger();
        private final AtomicInteger runningCount = new AtomicInteger();

        TrackingPool(
                int size,
                int maxSize,
                BlockingQueue<Runnable> queue,
                ThreadFactory factory,
                RejectedExecutionHandler rejectionHandler) {
            super(size, maxSize, 60, TimeUnit.SECONDS, queue, factory, (task, pool) -> {
                ((TrackingPool) pool).queuedCount.decrementAndGet();
                (rejectionHandler == null ? new CallerRunsPolicy() : rejectionHandler).rejectedExecution(task, pool);
            });
            pools.add(this);
        }

        boolean isStartingTask() {
            return !isShutdown() && queuedCount.get() > 0 && runningCount.get() < Math.max(1, getPoolSize());
        }

        @Override
        public void execute(Runnable task) {
            queuedCount.incrementAndGet();
            activityCount.incrementAndGet();
            super.execute(task);
        }

        @Override
        protected void beforeExecute(Thread thread, Runnable task) {
            trackedThreads.add(thread);
            activityCount.incrementAndGet();
            runningCount.incrementAndGet();
            queuedCount.decrementAndGet();
        }

        @Override
        protected void afterExecute(Runnable task, Throwable failure) {
            runningCount.decrementAndGet();
            activityCount.incrementAndGet();
            trackedThreads.remove(Thread.currentThread());
        }

        @Override
        protected void terminated() {
            pools.remove(this);
        }
    }

    /**
     * The scheduler on which an FTP or SFTP client connects while its caller waits, perhaps at a time when nothing
     * advances the clock. The first run of the task is its only attempt, and the second reports a failure.
     */
    private final class ConnectScheduler extends VirtualScheduler {
        ConnectScheduler(ThreadFactory factory) {
            super(1, factory);
        }

        @Override
        public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit) {
            task.run();
            task.run();
            return super.scheduleWithFixedDelay(task, delay, delay, unit);
        }
    }

    /** Schedules on the virtual clock. */
    private class VirtualScheduler extends TrackingPool implements ScheduledExecutorService {
        VirtualScheduler(int size, ThreadFactory factory) {
            super(size, size, new LinkedBlockingQueue<>(), factory, null);
        }

        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            return schedule(Executors.callable(task), delay, unit);
        }

        @Override
        public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
            return clock.schedule(VirtualClock.TaskKind.DELAY, task, unit.toMillis(delay), 0, this);
        }

        @Override
        public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit) {
            long millis = Math.max(1, unit.toMillis(period));
            return clock.schedule(
                    VirtualClock.TaskKind.TIMEOUT, Executors.callable(task), unit.toMillis(initialDelay), millis, this);
        }

        @Override
        public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit) {
            return scheduleAtFixedRate(task, initialDelay, delay, unit);
        }
    }
}
