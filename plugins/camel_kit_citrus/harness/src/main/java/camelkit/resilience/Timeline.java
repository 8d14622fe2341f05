package camelkit.resilience;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The events of one scenario, in order. Consecutive equal events are counted. */
public final class Timeline {
    private static final int MAX_UNCONDENSED_EVENT_COUNT = 60;
    private static final int CONTEXT_EVENT_COUNT = 6;
    private static final Pattern VARIABLE_TOKEN =
            Pattern.compile(" \\(\\d+ times\\)$|\\p{XDigit}{8}(?:-\\p{XDigit}{4,12}){4}|\\d+");

    private final List<String> events = new ArrayList<>();
    private String lastEvent;
    private int repeatCount;

    public synchronized void add(String event) {
        if (event.equals(lastEvent)) {
            events.set(events.size() - 1, event + " (" + ++repeatCount + " times)");
            return;
        }
        lastEvent = event;
        repeatCount = 1;
        events.add(event);
    }

    /** Returns the events. A long list omits repetitions, with a count in place of each omitted range. */
    public synchronized List<String> list() {
        if (events.size() <= MAX_UNCONDENSED_EVENT_COUNT) {
            return List.copyOf(events);
        }
        BitSet retainedIndexes = selectRetainedIndexes();
        List<String> lines = new ArrayList<>();
        int nextIndex = 0;
        for (int index : retainedIndexes.stream().toArray()) {
            if (index > nextIndex) {
                lines.add("(repetitions of earlier events omitted: " + (index - nextIndex) + ")");
            }
            lines.add(events.get(index));
            nextIndex = index + 1;
        }
        return List.copyOf(lines);
    }

    /** Selects the last event and the first of each kind, with their context. A kind ignores numbers and UUIDs. */
    private BitSet selectRetainedIndexes() {
        BitSet indexes = new BitSet();
        Set<String> seenKinds = new HashSet<>();
        for (int index = 0; index < events.size(); index++) {
            String kind = VARIABLE_TOKEN.matcher(events.get(index)).replaceAll("");
            if (seenKinds.add(kind) || index == events.size() - 1) {
                int endIndex = Math.min(events.size(), index + CONTEXT_EVENT_COUNT + 1);
                indexes.set(Math.max(0, index - CONTEXT_EVENT_COUNT), endIndex);
            }
        }
        return indexes;
    }
}
