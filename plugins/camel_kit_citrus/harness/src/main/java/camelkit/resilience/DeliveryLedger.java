package camelkit.resilience;

import static camelkit.resilience.PlannedExample.TABLE_PREFIX;

import camelkit.assertion.MessageComparator;
import camelkit.assertion.UnorderedMessageMatcher;
import camelkit.core.MessageSnapshot;
import camelkit.endpoint.SinkGate;
import camelkit.endpoint.SinkRegistry;
import camelkit.resilience.PlannedSink.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Compares what arrived under a fault with what an example expects, in any order and allowing for duplicates. */
final class DeliveryLedger {
    private static final int MAX_LISTED_OUTPUTS = 3;

    /** @param isRequired false if its flow is at-most-once */
    record MissingOutput(String sinkName, MessageSnapshot message, boolean isRequired) {}

    final List<MissingOutput> missingOutputs = new ArrayList<>();
    /** The rows and files that would not exist, or would differ, with no fault. */
    final List<String> visibleDifferences = new ArrayList<>();

    int deliveredCount;
    int duplicateCount;
    int deadLetterCount;
    /** Whether no output is delivered, dead-lettered or missing, so that the run proves nothing. */
    final boolean isEmpty;

    private final ScenarioPlan plan;
    private final PlannedExample example;

    DeliveryLedger(ScenarioPlan plan, PlannedExample example, Observation observation) {
        this.plan = plan;
        this.example = example;
        deadLetterCount = observation.sourceDeadLetterCount();
        example.expected().forEach((name, messages) -> {
            if (isCounted(name) && (!messages.isEmpty() || !canBeDeadLetter(name))) {
                addSink(name, messages, observation.getArrivals(name));
            }
        });
        observation.arrivals().forEach((name, messages) -> {
            if (example.getExpected(name).isEmpty() && !example.failingSinks().contains(name)) {
                deadLetterCount += (int) messages.stream()
                        .filter(message -> canBeDeadLetter(name) || isDivertedInput(name, message))
                        .count();
            }
        });
        boolean hasStoredOutput = deliveredCount + deadLetterCount + missingOutputs.size() > 0;
        if (!hasStoredOutput) {
            deliveredCount = countOtherEffects(observation);
        }
        isEmpty = !hasStoredOutput && deliveredCount == 0 && visibleDifferences.isEmpty();
    }

    /** Returns the number of deleted rows, and of expected messages at sinks that store nothing, such as a log. */
    private int countOtherEffects(Observation observation) {
        int count = 0;
        for (String name : example.expected().keySet()) {
            int arrivalCount = observation.getArrivals(name).size();
            count += name.startsWith(TABLE_PREFIX)
                    ? Math.max(0, listInitialRows(name).size() - arrivalCount)
                    : Math.min(example.getExpected(name).size(), arrivalCount);
        }
        return count;
    }

    /** Returns whether each missing output is accounted for by a dead letter, or none is missing. */
    boolean isSettled() {
        return missingOutputs.isEmpty() || deadLetterCount > 0;
    }

    /** Forgets the outputs that are missing at {@code sinkName}. */
    void excuseSink(String sinkName) {
        missingOutputs.removeIf(output -> output.sinkName().equals(sinkName));
    }

    /** Returns whether each missing output belongs to an at-most-once flow. */
    boolean acceptsLoss() {
        return missingOutputs.stream().noneMatch(MissingOutput::isRequired);
    }

    String describeLoss() {
        List<String> descriptions = missingOutputs.stream()
                .limit(MAX_LISTED_OUTPUTS)
                .map(output -> output.sinkName() + ": " + SinkGate.abbreviateMessage(output.message()))
                .toList();
        return missingOutputs.size()
                + (missingOutputs.size() == 1 ? " output reached neither its" : " outputs reached neither their")
                + " sink nor a dead letter (" + String.join("; ", descriptions)
                + (missingOutputs.size() > descriptions.size() ? "; ...)." : ").");
    }

    DeliveryCounts toCounts() {
        return toCounts(example.listInputs().size(), isSettled() ? 0 : missingOutputs.size(), 0);
    }

    DeliveryCounts toCounts(int sentCount, int lostCount, int blockedCount) {
        return new DeliveryCounts(sentCount, deliveredCount, duplicateCount, deadLetterCount, lostCount, blockedCount);
    }

    private boolean isCounted(String name) {
        return name.startsWith(TABLE_PREFIX) || hasRole(name, Role.OUTPUT) || hasRole(name, Role.DEAD_LETTER);
    }

    private boolean hasRole(String name, Role role) {
        return plan.findSink(name).filter(sink -> sink.role() == role).isPresent();
    }

    /** Returns whether the design sends failed messages to the sink or table {@code name}. */
    private boolean canBeDeadLetter(String name) {
        boolean isTable = PlannedExample.isTable(name);
        return plan.sinks().stream()
                .filter(sink -> isTable ? sink.isSql() : sink.name().equals(name))
                .anyMatch(sink -> sink.role() == Role.DEAD_LETTER || sink.role() == Role.OUTPUT && sink.isFallback());
    }

    /** Returns whether {@code message} at the output {@code name} has the whole body of an input. */
    private boolean isDivertedInput(String name, MessageSnapshot message) {
        return hasRole(name, Role.OUTPUT)
                && example.listInputs().stream()
                        .anyMatch(input ->
                                input.bytes.length > 0 && message.getText().contains(input.getText()));
    }

    private void addSink(String name, List<MessageSnapshot> expected, List<MessageSnapshot> recordedArrivals) {
        List<MessageSnapshot> arrivals =
                recordedArrivals.stream().map(DeliveryLedger::removeSendError).toList();
        UnorderedMessageMatcher matcher = new UnorderedMessageMatcher(arrivals);
        List<MessageSnapshot> unmatchedOutputs = new ArrayList<>();
        for (MessageSnapshot message : expected) {
            if (!matcher.tryAddExpected(message)) {
                unmatchedOutputs.add(message);
            }
        }
        // A fault may change an output, such as a batch, a counter or a generated key. It is still a delivery.
        List<MessageSnapshot> alteredArrivals = arrivals.stream()
                .filter(arrival -> expected.stream().noneMatch(message -> matches(message, arrival)))
                .filter(arrival -> !isInitialRow(name, arrival) && !isEmptied(arrival, expected))
                .toList();
        int alteredCount = Math.min(unmatchedOutputs.size(), alteredArrivals.size());
        int arrivedCount = expected.size() - unmatchedOutputs.size() + alteredCount;
        List<MessageSnapshot> missingMessages =
                new ArrayList<>(unmatchedOutputs.subList(alteredCount, unmatchedOutputs.size()));
        // A row that was not updated or not deleted is a missing output, and is no duplicate.
        missingMessages.addAll(arrivals.stream()
                .filter(row -> isInitialRow(name, row) && expected.stream().noneMatch(message -> matches(message, row)))
                .skip(missingMessages.size())
                .toList());
        int extraCount = Math.max(
                0, arrivals.size() - arrivedCount - (PlannedExample.isTable(name) ? missingMessages.size() : 0));
        deliveredCount += arrivedCount;
        if (hasRole(name, Role.DEAD_LETTER)) {
            deadLetterCount += extraCount;
        } else {
            duplicateCount += extraCount;
        }
        boolean isRequired = name.startsWith(TABLE_PREFIX)
                ? !plan.acceptsLoss() && plan.sinks().stream().noneMatch(sink -> sink.isSql() && sink.acceptsLoss())
                : !plan.getSink(name).acceptsLoss();
        for (MessageSnapshot message : missingMessages) {
            missingOutputs.add(new MissingOutput(name, message, isRequired));
        }
        addVisibleDifferences(name, expected, arrivals, alteredArrivals);
    }

    private void addVisibleDifferences(
            String name,
            List<MessageSnapshot> expected,
            List<MessageSnapshot> arrivals,
            List<MessageSnapshot> alteredArrivals) {
        if (name.startsWith(TABLE_PREFIX)) {
            if (arrivals.size() > expected.size()) {
                visibleDifferences.add(name + " has " + arrivals.size() + " rows, not " + expected.size());
            } else if (!alteredArrivals.isEmpty()) {
                visibleDifferences.add(name + " has the unexpected row "
                        + alteredArrivals.get(0).getText());
            }
        } else if (hasRole(name, Role.OUTPUT)) {
            long fileCount = arrivals.stream()
                    .map(arrival -> arrival.metadata.get("file"))
                    .filter(Objects::nonNull)
                    .distinct()
                    .count();
            if (fileCount > expected.size()) {
                visibleDifferences.add(name + " has " + fileCount + " files, not " + expected.size());
            }
        }
    }

    /** Returns whether {@code row} of the table {@code name} is as the example inserted it. */
    private boolean isInitialRow(String name, MessageSnapshot row) {
        return listInitialRows(name).stream().anyMatch(initialRow -> matches(initialRow, row));
    }

    private List<MessageSnapshot> listInitialRows(String name) {
        return example.listActions(PlannedExample.ActionKind.BEFORE).stream()
                .filter(action -> name.equalsIgnoreCase(TABLE_PREFIX + action.target()))
                .map(PlannedExample.Action::message)
                .toList();
    }

    private static boolean isEmptied(MessageSnapshot arrival, List<MessageSnapshot> expected) {
        return arrival.bytes.length == 0
                && expected.stream().allMatch(message -> message.bytes.length > 0 || message.bodyParts != null);
    }

    static boolean matches(MessageSnapshot expected, MessageSnapshot actual) {
        return MessageComparator.findDifference(expected, actual) == null;
    }

    /** How a message was sent, such as after a delay, is for the examples to judge. */
    private static MessageSnapshot removeSendError(MessageSnapshot arrival) {
        arrival.metadata.remove(SinkRegistry.SEND_ERROR);
        return arrival;
    }
}
