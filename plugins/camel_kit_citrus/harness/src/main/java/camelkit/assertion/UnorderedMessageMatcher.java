package camelkit.assertion;

import camelkit.core.MessageSnapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Assigns each expected message a distinct actual message, in any order. An expected message with a pattern may match
 * several, so this is a bipartite matching by augmenting paths.
 */
public final class UnorderedMessageMatcher {
    private static final int UNASSIGNED = -1;

    private final List<MessageSnapshot> actualMessages;
    private final List<MessageSnapshot> expectedMessages = new ArrayList<>();

    /** For each actual message, the index of its expected message. */
    private final int[] assignments;

    public UnorderedMessageMatcher(List<MessageSnapshot> actualMessages) {
        this.actualMessages = List.copyOf(actualMessages);
        assignments = new int[actualMessages.size()];
        Arrays.fill(assignments, UNASSIGNED);
    }

    /**
     * Returns null if {@code expected} can be assigned too, or else how it differs from the closest unassigned message.
     */
    Difference addExpected(MessageSnapshot expected) {
        if (tryAddExpected(expected)) {
            return null;
        }
        Set<String> expectedWords = streamWords(expected).collect(Collectors.toSet());
        MessageSnapshot closest = listUnassigned().stream()
                .max(Comparator.comparingLong(actual -> streamWords(actual)
                        .distinct()
                        .filter(expectedWords::contains)
                        .count()))
                .orElseThrow();
        return MessageComparator.findDifference(expected, closest)
                .withPrefix("none that arrived fits it; in the closest one left over, ");
    }

    /** Returns the actual messages that no expected message is assigned to. */
    List<MessageSnapshot> listUnassigned() {
        return IntStream.range(0, assignments.length)
                .filter(index -> assignments[index] == UNASSIGNED)
                .mapToObj(actualMessages::get)
                .toList();
    }

    private static Stream<String> streamWords(MessageSnapshot message) {
        return Stream.concat(
                message.metadata.values().stream(),
                Arrays.stream(message.formatBody().split("\\W+")));
    }

    /** Returns whether {@code expected} can be assigned too. */
    public boolean tryAddExpected(MessageSnapshot expected) {
        expectedMessages.add(expected);
        return assignMessage(expectedMessages.size() - 1, new boolean[assignments.length]);
    }

    private boolean assignMessage(int expectedIndex, boolean[] isVisited) {
        for (int i = 0; i < assignments.length; i++) {
            if (assignments[i] == UNASSIGNED && isMatch(expectedIndex, i)) {
                assignments[i] = expectedIndex;
                return true;
            }
        }
        for (int i = 0; i < assignments.length; i++) {
            if (assignments[i] != UNASSIGNED && !isVisited[i] && isMatch(expectedIndex, i)) {
                isVisited[i] = true;
                if (assignMessage(assignments[i], isVisited)) {
                    assignments[i] = expectedIndex;
                    return true;
                }
            }
        }
        return false;
    }

    private boolean isMatch(int expectedIndex, int actualIndex) {
        return MessageComparator.findDifference(expectedMessages.get(expectedIndex), actualMessages.get(actualIndex))
                == null;
    }
}
