package camelkit.assertion;

import static camelkit.assertion.MessageComparatorTest.createMessage;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.List;
import org.junit.jupiter.api.Test;

class UnorderedMessageMatcherTest {
    private final UnorderedMessageMatcher matcher =
            new UnorderedMessageMatcher(List.of(createMessage(null, "a"), createMessage(null, "b")));

    @Test
    void addExpectedReassignsEarlierPattern() {
        assertNull(matcher.addExpected(createMessage("text", "@ignore@")));
        assertNull(matcher.addExpected(createMessage("text", "a")));
    }

    @Test
    void addExpectedAssignsEachMessageOnce() {
        assertNull(matcher.addExpected(createMessage("text", "b")));
        assertNotNull(matcher.addExpected(createMessage("text", "b")));
    }
}
