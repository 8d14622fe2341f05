package camelkit.time;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import camelkit.time.VirtualClock.Task;
import camelkit.time.VirtualClock.TaskKind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import org.apache.camel.util.concurrent.SynchronousExecutorService;
import org.junit.jupiter.api.Test;

class VirtualClockTest {
    private final VirtualClock clock = new VirtualClock();
    private final ExecutorService executor = new SynchronousExecutorService();
    private final List<String> events = new ArrayList<>();

    private Task<?> scheduleEvent(String name, TaskKind kind, long delayMillis, long periodMillis) {
        return clock.schedule(
                kind, () -> events.add(name + "@" + clock.getTimeMillis()), delayMillis, periodMillis, executor);
    }

    private void advanceTo(long limitMillis, boolean includesSources) {
        Task<?> task;
        do {
            task = clock.fireNextTask(limitMillis, includesSources);
        } while (task != null);
    }

    @Test
    void tasksFireByDueTimeThenByScheduleOrder() {
        scheduleEvent("c", TaskKind.TIMEOUT, 20, 0);
        scheduleEvent("a", TaskKind.TIMEOUT, 10, 0);
        scheduleEvent("b", TaskKind.DELAY, 10, 0);
        scheduleEvent("d", TaskKind.DELAY, 31, 0);
        advanceTo(30, true);
        assertEquals(List.of("a@10", "b@10", "c@20"), events);
        assertEquals(30, clock.getTimeMillis());
        assertEquals(31, clock.getNextDelayEnd());
    }

    @Test
    void cancelledTaskDoesNotFire() {
        scheduleEvent("a", TaskKind.DELAY, 10, 0).cancel(false);
        assertEquals(-1, clock.getNextDelayEnd());
        assertNull(clock.fireNextTask(10, true));
    }

    @Test
    void sourceIsPostponedWhileSourcesAreExcluded() {
        scheduleEvent("timer", TaskKind.SOURCE, 10, 10);
        advanceTo(100, false);
        advanceTo(120, true);
        assertEquals(List.of("timer@110", "timer@120"), events);
    }

    @Test
    void resumedTaskReturnsToOriginalSchedule() {
        clock.suspendTask(scheduleEvent("poll", TaskKind.TIMEOUT, 10, 10));
        advanceTo(95, true);
        clock.resumeTasks();
        advanceTo(105, true);
        assertEquals(List.of("poll@100"), events);
    }
}
