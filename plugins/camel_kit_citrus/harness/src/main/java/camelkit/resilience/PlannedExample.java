package camelkit.resilience;

import camelkit.core.ExampleContext;
import camelkit.core.MessageSnapshot;
import java.util.List;
import java.util.Map;
import org.apache.camel.util.TimeUtils;

/**
 * An example of the design.
 *
 * @param setup the argument for {@link ExampleContext#setUp}
 * @param actions the rows, the replies and the items of {@code given}, in this order
 * @param expected the outputs with no fault, by sink name; a table's name is {@code table NAME}
 * @param failingSinks the sinks whose scripted replies keep failing, so that their messages are only attempts
 */
public record PlannedExample(
        String name,
        Map<String, Object> setup,
        List<Action> actions,
        Map<String, List<MessageSnapshot>> expected,
        List<String> failingSinks) {
    public static final String TABLE_PREFIX = "table ";

    private static final String CHANGED_TABLE_PREFIX = "changes to ";

    public enum ActionKind {
        BEFORE,
        REPLIES,
        SOURCE,
        WAIT,
        RESTART
    }

    /** @param target the table of a row, or the sink of a reply */
    public record Action(ActionKind kind, String target, MessageSnapshot message) {
        Action withMessage(MessageSnapshot otherMessage) {
            return new Action(kind, target, otherMessage);
        }

        /** Performs the action, and returns when Camel is idle. */
        public void perform(ExampleContext context) {
            switch (kind) {
                case BEFORE -> context.insertRow(target, message);
                case REPLIES -> context.sinks.getSink(target).replies.add(message);
                case SOURCE -> context.sendInput(message);
                case WAIT -> context.advanceClock(TimeUtils.toMilliSeconds(message.getText()));
                case RESTART -> context.restartApplication();
            }
        }
    }

    /** Returns whether the harness records the rows of a table, or the changes to one, at {@code sinkName}. */
    static boolean isTable(String sinkName) {
        return sinkName.startsWith(TABLE_PREFIX) || sinkName.startsWith(CHANGED_TABLE_PREFIX);
    }

    public void insertRows(ExampleContext context) {
        listActions(ActionKind.BEFORE).forEach(action -> action.perform(context));
    }

    public void addReplies(ExampleContext context) {
        listActions(ActionKind.REPLIES).forEach(action -> action.perform(context));
    }

    /** Returns the inputs, waits and restarts. */
    public List<Action> given() {
        return listActions(ActionKind.SOURCE, ActionKind.WAIT, ActionKind.RESTART);
    }

    public List<MessageSnapshot> listInputs() {
        return listActions(ActionKind.SOURCE).stream().map(Action::message).toList();
    }

    List<Action> listActions(ActionKind... kinds) {
        return actions.stream()
                .filter(action -> List.of(kinds).contains(action.kind()))
                .toList();
    }

    List<MessageSnapshot> getExpected(String sinkName) {
        return expected.getOrDefault(sinkName, List.of());
    }

    public PlannedExample withoutRestarts() {
        return withActions(actions.stream()
                .filter(action -> action.kind() != ActionKind.RESTART)
                .toList());
    }

    PlannedExample withActions(List<Action> otherActions) {
        return new PlannedExample(name, setup, otherActions, expected, failingSinks);
    }
}
