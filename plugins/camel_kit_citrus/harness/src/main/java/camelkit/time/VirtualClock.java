package camelkit.time;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** A clock that does not advance while Camel is busy, and then advances from one scheduled task to the next. */
public final class VirtualClock {
    public enum TaskKind {
        /** An exchange in flight waits for it, so the clock advances to it without a {@code wait}. */
        DELAY,
        /** Fires whenever the clock passes it. */
        TIMEOUT,
        /** A timer or a poll. Only the time of an example's {@code wait} counts towards it. */
        SOURCE
    }

    private final TreeSet<Task<?>> tasks = new TreeSet<>();
    /** Periodic tasks that ran no step, and so would run none until another task does. */
    private final List<Task<?>> suspendedTasks = new ArrayList<>();

    private long nowMillis;
    private long nextSequenceNumber;

    public synchronized long getTimeMillis() {
        return nowMillis;
    }

    /** Schedules {@code action} on {@code executor}. It repeats if {@code periodMillis} is positive. */
    public synchronized <V> Task<V> schedule(
            TaskKind kind, Callable<V> action, long delayMillis, long periodMillis, ExecutorService executor) {
        Task<V> task = new Task<>(kind, action, nowMillis + Math.max(0, delayMillis), periodMillis, executor);
        tasks.add(task);
        return task;
    }

    /** Returns the time at which the next delay ends, or -1 if there is none. */
    synchronized long getNextDelayEnd() {
        return tasks.stream()
                .filter(task -> task.kind == TaskKind.DELAY && task.isLive())
                .findFirst()
                .map(task -> task.dueMillis)
                .orElse(-1L);
    }

    /**
     * Advances to the first task that is due by {@code limitMillis}, and starts it.
     *
     * @param includesSources whether {@link TaskKind#SOURCE} tasks fire; if not, they are postponed by the elapsed time
     * @return the task, or null if none is due; the clock is then at {@code limitMillis}
     */
    synchronized Task<?> fireNextTask(long limitMillis, boolean includesSources) {
        tasks.removeIf(task -> task.dueMillis <= limitMillis && !task.isLive());
        Task<?> next = tasks.stream()
                .takeWhile(task -> task.dueMillis <= limitMillis)
                .filter(task -> includesSources || task.kind != TaskKind.SOURCE)
                .findFirst()
                .orElse(null);
        long elapsedMillis = Math.max(0, (next == null ? limitMillis : next.dueMillis) - nowMillis);
        nowMillis += elapsedMillis;
        if (!includesSources && elapsedMillis > 0) {
            tasks.stream()
                    .filter(task -> task.kind == TaskKind.SOURCE)
                    .toList()
                    .forEach(task -> rescheduleTask(task, task.dueMillis + elapsedMillis));
        }
        if (next != null) {
            tasks.remove(next);
            if (next.periodMillis > 0) {
                rescheduleTask(next, next.dueMillis + next.periodMillis);
            }
            next.executor.execute(next);
        }
        return next;
    }

    synchronized void suspendTask(Task<?> task) {
        if (tasks.remove(task)) {
            suspendedTasks.add(task);
        }
    }

    /** Schedules each suspended task at the next time of its original schedule. */
    synchronized void resumeTasks() {
        for (Task<?> task : suspendedTasks) {
            long missedPeriods = task.dueMillis > nowMillis ? 0 : (nowMillis - task.dueMillis) / task.periodMillis + 1;
            rescheduleTask(task, task.dueMillis + missedPeriods * task.periodMillis);
        }
        suspendedTasks.clear();
    }

    private void rescheduleTask(Task<?> task, long dueMillis) {
        tasks.remove(task);
        task.dueMillis = dueMillis;
        tasks.add(task);
    }

    final class Task<V> extends FutureTask<V> implements ScheduledFuture<V> {
        private final TaskKind kind;
        private final long periodMillis;
        private final ExecutorService executor;
        private final long sequenceNumber = nextSequenceNumber++;
        private long dueMillis;

        private Task(TaskKind kind, Callable<V> action, long dueMillis, long periodMillis, ExecutorService executor) {
            super(action);
            this.kind = kind;
            this.dueMillis = dueMillis;
            this.periodMillis = periodMillis;
            this.executor = executor;
        }

        private boolean isLive() {
            return !isDone() && !executor.isShutdown();
        }

        @Override
        public void run() {
            if (periodMillis > 0) {
                runAndReset();
            } else {
                super.run();
            }
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(dueMillis - getTimeMillis(), TimeUnit.MILLISECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            Task<?> otherTask = (Task<?>) other;
            return dueMillis != otherTask.dueMillis
                    ? Long.compare(dueMillis, otherTask.dueMillis)
                    : Long.compare(sequenceNumber, otherTask.sequenceNumber);
        }
    }
}
