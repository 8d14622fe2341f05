package camelkit.resilience;

import static java.nio.charset.StandardCharsets.UTF_8;

import camelkit.core.MessageSnapshot;
import camelkit.endpoint.SchemeFamily;
import camelkit.resilience.PlannedExample.Action;
import camelkit.resilience.PlannedExample.ActionKind;
import camelkit.time.IdleTimeoutException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A message that always fails is followed by the example's inputs. None of them may be lost. */
final class PoisonScenario {
    private static final String MARKER = "poison-message";
    /** It is not JSON, XML or CSV. */
    private static final String BODY = "{<" + MARKER + "\n\"" + MARKER;

    private static final Pattern LAST_STEM_CHARACTER = Pattern.compile("[A-Za-z0-9](?=[^A-Za-z0-9./]*(\\.[^/]*)?$)");
    private static final String SKIP_FIX = "Send a message that keeps failing to a dead letter, or leave it at the"
            + " source: on Kafka, set `breakOnFirstError=true` and commit only after success.";
    private static final String DROP_FIX = "Do not catch or handle the failure without sending the message to a dead"
            + " letter, and call `direct:` with `to` in place of `seda:` or `wireTap`. If the requirements say to drop"
            + " such a message, the design needs an example that does.";
    private static final String DROP_REASON = "An unreadable message was dropped, which the design allows: it reached"
            + " no dead letter, and the source saw no failure.";

    private final ScenarioRunner runner;
    private final ScenarioPlan plan;
    private final PlannedExample example;
    private final int sentCount;

    PoisonScenario(ScenarioRunner runner) {
        this.runner = runner;
        plan = runner.plan;
        example = runner.getFirstExample();
        sentCount = example.listInputs().size() + 1;
    }

    ScenarioResult run() {
        try (ExampleRun run = runner.createRun(example)) {
            run.limitRetries();
            run.startApplication();
            if (!run.canRedeliver()) {
                return runner.skipForStandIn();
            }
            try {
                return SchemeFamily.SQL.contains(
                                run.context.getDeclaredUri("source").scheme())
                        ? runPoisonRow(run)
                        : runPoisonMessage(run);
            } catch (IdleTimeoutException e) {
                if (plan.retryCount() >= 0) {
                    throw e;
                }
                return runner.pass(
                        "A message that always fails is retried without end, and blocks the messages behind it.",
                        new DeliveryCounts(sentCount, 0, 0, 0, 0, sentCount - 1));
            }
        }
    }

    private ScenarioResult runPoisonMessage(ExampleRun run) {
        Map<String, Integer> callCounts = run.context.sinks.copyCallCounts();
        Set<String> poisonOutputs = ConcurrentHashMap.newKeySet();
        refuseMessages(run, message -> {
            poisonOutputs.add(message.toString());
            return true;
        });
        boolean hasFailed = sendPoison(run, true);
        // A source may select its files by name.
        boolean isOverwritten = run.context.tracer.stepCount.get() == 0;
        if (isOverwritten) {
            hasFailed = sendPoison(run, false);
        }
        if (run.context.tracer.stepCount.get() == 0) {
            return runner.skip("the source did not consume the poison message");
        }
        if (!hasFailed
                && run.context.gate.getRefusalCount() == 0
                && run.context.tracer.copyFailedSteps().isEmpty()) {
            run.context.sinks.restoreCallCounts(callCounts);
            return judgeAcceptedPoison(run);
        }
        boolean isSetAside = hasFailed ? run.countSourceDeadLetters() > 0 : run.countAdmittedOutputs() > 0;
        if (!hasFailed && !isSetAside && !isDroppedByDesign(run)) {
            if (run.retriesMessage()) {
                return runner.pass(
                        "With no dead letter, an aggregator or a called flow keeps retrying a message that always fails.",
                        new DeliveryCounts(1, 0, 0, 0, 0, 0));
            }
            return runner.reportLoss(
                    plan.acceptsLoss(),
                    "A message that always fails was dropped: it reached no dead letter, and the source saw no failure.",
                    DROP_FIX,
                    new DeliveryCounts(1, 0, 0, 0, 1, 0));
        }
        boolean mustBeRetained = hasFailed && !isSetAside && !isOverwritten;
        // The route may have encoded or removed the marker, so a redelivery is also recognized by its output.
        refuseMessages(
                run,
                message -> (message + " " + message.headers).contains(MARKER)
                        || (mustBeRetained && poisonOutputs.contains(message.toString())));
        run.context.sinks.restoreCallCounts(callCounts);
        example.given().forEach(run::performAction);
        if (!hasFailed && !isSetAside) {
            return judgeGoodInputs(run, DROP_REASON);
        }
        return mustBeRetained ? judgeRetainedPoison(run) : judgeGoodInputs(run, "");
    }

    /** Judges a flow that diverted, filtered or aggregated the poison message with no failure. */
    private ScenarioResult judgeAcceptedPoison(ExampleRun run) {
        boolean isDiverted = run.countAdmittedOutputs() > 0;
        run.context.gate.open();
        example.given().forEach(run::performAction);
        ScenarioResult result =
                judgeGoodInputs(run, isDiverted ? "" : "The flow processes an unreadable message without a failure.");
        // In a batch of a fixed size, the poison message takes the position of a good one.
        return isDiverted || result.status() != ScenarioResult.Status.FAIL
                ? result
                : runner.skip("the poison message caused no failure and reached no sink, and the outputs that are"
                        + " missing after it may be in an open batch");
    }

    /** Judges a flow whose source got the poison message's failure, and so must deliver it again. */
    private ScenarioResult judgeRetainedPoison(ExampleRun run) {
        boolean isRetained = run.redeliverInputs()
                || run.performAction(new Action(ActionKind.RESTART, "", new MessageSnapshot()))
                || run.redeliverInputs();
        DeliveryLedger ledger = run.createLedger();
        if (isRetained) {
            int blockedCount = ledger.missingOutputs.isEmpty() ? 0 : sentCount - 1;
            return runner.pass(
                    "With no dead letter, a message that always fails stays at the source"
                            + (blockedCount == 0 ? " and is retried." : " and blocks the messages behind it."),
                    ledger.toCounts(sentCount, 0, blockedCount));
        }
        if (ledger.deadLetterCount > 0) {
            return judgeGoodInputs(run, "");
        }
        return runner.reportLoss(
                plan.acceptsLoss(),
                "A message that always fails was skipped: its failure reached the source, which did not deliver it"
                        + " again, even after a restart.",
                SKIP_FIX,
                ledger.toCounts(sentCount, 1, 0));
    }

    private ScenarioResult judgeGoodInputs(ExampleRun run, String passReason) {
        run.recoverUntil(() -> run.createLedger().missingOutputs.isEmpty());
        DeliveryLedger ledger = run.createLedger();
        DeliveryCounts counts = ledger.toCounts(sentCount, ledger.missingOutputs.size(), 0);
        if (ledger.missingOutputs.isEmpty()) {
            return ledger.isEmpty ? runner.skip(Verdict.NO_OUTPUT_REASON) : runner.pass(passReason, counts);
        }
        return runner.reportLoss(
                ledger.acceptsLoss(),
                "A good message followed one that always fails. " + ledger.describeLoss(),
                "Keep no state from a failed message, and do not stop the route after a failure.",
                counts);
    }

    /** A row cannot be unreadable, so the sinks keep refusing the first output, until all other rows are done. */
    private ScenarioResult runPoisonRow(ExampleRun run) {
        Set<String> poisonOutputs = ConcurrentHashMap.newKeySet();
        refuseMessages(
                run,
                message -> poisonOutputs.isEmpty()
                        ? poisonOutputs.add(message.toString())
                        : poisonOutputs.contains(message.toString()));
        example.given().forEach(run::performAction);
        boolean isRetained = run.redeliverInputs();
        run.context.gate.open();
        run.timeline.add("the sinks accept the failing row");
        run.recoverUntil(() -> run.createLedger().isSettled());
        DeliveryLedger ledger = run.createLedger();
        if (isRetained && ledger.isSettled()) {
            return runner.pass(
                    "With no dead letter, a row that always fails is read again at each poll.", ledger.toCounts());
        }
        return Verdict.judge(
                plan,
                runner.scenario,
                ledger,
                "A row kept failing, and was not read again.",
                Verdict.getLossFix(plan),
                run.timeline);
    }

    /** Makes each output refuse the messages that are {@code isPoison}. */
    private void refuseMessages(ExampleRun run, Predicate<MessageSnapshot> isPoison) {
        for (PlannedSink sink : plan.sinks()) {
            boolean isUsed = !example.getExpected(sink.name()).isEmpty() || sink.isSql();
            if (sink.role() == PlannedSink.Role.OUTPUT
                    && isUsed
                    && !sink.isFallback()
                    && sink.acceptsLoss() == plan.acceptsLoss()) {
                run.context.gate.setRule(sink.name(), message -> isPoison.test(message) ? sink.refusal() : null);
            }
        }
    }

    /** A design may skip an unreadable message or a part of one. It may not skip one that a sink refused. */
    private boolean isDroppedByDesign(ExampleRun run) {
        return run.context.gate.getRefusalCount() == 0
                && (plan.dropsInput()
                        || run.context.tracer.copyReachedSteps().stream().anyMatch(step -> step.endsWith(" split")));
    }

    /** Sends the poison message, with the files that accompany it. Returns whether a failure reached the source. */
    private boolean sendPoison(ExampleRun run, boolean changesFileName) {
        boolean hasFailed = false;
        for (MessageSnapshot input : example.listInputs()) {
            hasFailed |= run.performAction(new Action(ActionKind.SOURCE, "", createPoison(input, changesFileName)));
            if (run.context.tracer.stepCount.get() > 0) {
                break;
            }
        }
        return hasFailed;
    }

    /** Returns a message like {@code input} that no duplicate filter takes for it. */
    private static MessageSnapshot createPoison(MessageSnapshot input, boolean changesFileName) {
        MessageSnapshot poison = new MessageSnapshot();
        poison.bodyType = "binary".equals(input.bodyType) ? "binary" : "text";
        poison.bytes = BODY.getBytes(UTF_8);
        input.headers.forEach((name, value) -> poison.headers.put(
                name, name.matches(HostileTextInjector.PROTOCOL_HEADERS) ? value : changeValue(value)));
        poison.variables = input.variables;
        poison.withMetadata("key", changeValue(input.metadata.get("key")));
        String file = input.metadata.get("file");
        return poison.withMetadata("file", file != null && changesFileName ? changeFileName(file) : file);
    }

    /** Returns another value of the same type as the text or integer {@code value}. Any other value stays. */
    private static Object changeValue(Object value) {
        if (value instanceof Integer number) {
            return ~number;
        }
        return value instanceof String text ? text.matches("\\d+") ? "9" + text : MARKER : value;
    }

    /** Returns a name that differs from {@code name} in one character before its extension. */
    private static String changeFileName(String name) {
        Matcher matcher = LAST_STEM_CHARACTER.matcher(name);
        return matcher.replaceFirst(match -> match.group().matches("[0-9]")
                ? match.group().equals("0") ? "9" : "0"
                : match.group().equalsIgnoreCase("q") ? "x" : "q");
    }
}
