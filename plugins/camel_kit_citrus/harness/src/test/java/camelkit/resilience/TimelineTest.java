package camelkit.resilience;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimelineTest {
    @Test
    void longTimelineKeepsNewEventBetweenRepetitions() {
        List<String> events = new ArrayList<>();
        for (int index = 0; index < 400; index++) {
            events.add("partner refuses order " + index);
            events.add("the source redelivers");
        }
        events.add(400, "The application gets SIGKILL");
        Timeline timeline = new Timeline();
        events.forEach(timeline::add);

        List<String> expected = new ArrayList<>(events.subList(0, 8));
        expected.add("(repetitions of earlier events omitted: 386)");
        expected.addAll(events.subList(394, 407));
        expected.add("(repetitions of earlier events omitted: 387)");
        expected.addAll(events.subList(794, 801));
        assertEquals(expected, timeline.list());
    }
}
