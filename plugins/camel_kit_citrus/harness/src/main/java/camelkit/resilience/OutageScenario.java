package camelkit.resilience;

import camelkit.core.ExceptionChains;
import camelkit.core.MessageSnapshot;
import camelkit.endpoint.SchemeFamily;
import camelkit.endpoint.SinkRegistry;
import camelkit.resilience.PlannedExample.Action;
import camelkit.resilience.PlannedExample.ActionKind;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/** A sink refuses or hangs for longer than the flow retries. Then it is back, and the source redelivers. */
final class OutageScenario {
    /** The sink is back after this many refusals beyond the flow's retries, so that unlimited retries end. */
    private static final int EXTRA_REFUSAL_COUNT = 25;

    private static final int FIRST_ERROR_STATUS = 400;
    private static final String GATEWAY_TIMEOUT = "504";
    private static final String TIMEOUT_FIX = "Set a timeout on the endpoint: `responseTimeout=30000` for http and"
            + " https (`httpClient.responseTimeout` in `toD`), `requestTimeout` for netty-http, `timeout` for"
            + " vertx-http. A longer timeout must be in the design's URI.";
    private static final String LOOKUP_FIX = "Let the failure reach the source or a dead letter. If the flow has a"
            + " fallback for this lookup, the design needs an example in which it fails with a 5xx status.";
    private static final String REPLY_FIX =
            "If the flow handles the failure, answer with an HTTP status of 400 or" + " more. Otherwise: ";

    private final ScenarioRunner runner;
    private final ScenarioPlan plan;
    private final PlannedSink sink;
    private final boolean isHang;
    /** On the virtual clock. */
    private volatile long lastRefusalMillis;

    OutageScenario(ScenarioRunner runner) {
        this.runner = runner;
        plan = runner.plan;
        sink = plan.getSink(runner.scenario.sink());
        isHang = runner.scenario.kind().equals("hang");
    }

    ScenarioResult run() {
        for (String name : runner.scenario.examples()) {
            PlannedExample example = plan.getExample(name);
            // An outage that begins after the first of several outputs also shows what a redelivery doubles.
            Optional<ScenarioResult> result = (canStartLate(example)
                            ? runOutage(example, 1)
                            : Optional.<ScenarioResult>empty())
                    .or(() -> runOutage(example, 0));
            if (result.isPresent()) {
                return result.get();
            }
        }
        return runner.skip("no example sends a message to `" + sink.name() + "` that the harness can intercept");
    }

    /** Scripted replies follow the order of the calls, which a redelivery of only some inputs would change. */
    private boolean canStartLate(PlannedExample example) {
        List<String> targets = example.listActions(ActionKind.REPLIES).stream()
                .map(Action::target)
                .toList();
        boolean hasReplySequence = targets.stream().distinct().count() < targets.size();
        return !hasReplySequence
                && sink.role() == PlannedSink.Role.OUTPUT
                && example.expected().entrySet().stream()
                        .filter(entry -> sink.isSql()
                                ? PlannedExample.isTable(entry.getKey())
                                : entry.getKey().equals(sink.name()))
                        .anyMatch(entry -> entry.getValue().size() > 1);
    }

    /** Runs {@code example} with an outage after {@code acceptedCount} messages. Empty if the outage never began. */
    private Optional<ScenarioResult> runOutage(PlannedExample example, int acceptedCount) {
        try (ExampleRun run = runner.createRun(example)) {
            run.startApplication();
            startOutage(run, acceptedCount);
            List<Action> actions = example.given();
            for (int index = 0; index < actions.size(); index++) {
                Map<String, Integer> callCounts = run.context.sinks.copyCallCounts();
                boolean hasFailed = run.performAction(actions.get(index));
                if (run.context.gate.getRefusalCount() > 0) {
                    run.context.gate.open();
                    run.timeline.add(sink.name() + " is available again");
                    if (hasFailed || !run.canRedeliver()) {
                        run.context.sinks.restoreCallCounts(callCounts);
                    }
                    return Optional.of(
                            finishRun(run, actions.subList(index, actions.size()), hasFailed, acceptedCount));
                }
            }
            return Optional.empty();
        }
    }

    private void startOutage(ExampleRun run, int acceptedCount) {
        int outputCount = Math.max(1, run.example.getExpected(sink.name()).size());
        int lastRefusedCall = acceptedCount + (plan.retryCount() + 1) * outputCount + EXTRA_REFUSAL_COUNT;
        MessageSnapshot refusal = isHang ? createHangingReply() : sink.refusal();
        AtomicInteger callCount = new AtomicInteger();
        run.context.gate.setRule(sink.name(), message -> {
            int callNumber = callCount.incrementAndGet();
            if (callNumber <= acceptedCount || callNumber > lastRefusedCall) {
                return null;
            }
            lastRefusalMillis = run.context.idleMonitor.clock.getTimeMillis();
            return refusal;
        });
    }

    private MessageSnapshot createHangingReply() {
        MessageSnapshot reply = new MessageSnapshot().withMetadata("delay", sink.hangMillis());
        return sink.refusal().metadata.containsKey("status")
                ? reply.withMetadata("status", GATEWAY_TIMEOUT)
                : reply.withMetadata("error", "Read timed out")
                        .withMetadata("errorType", SocketTimeoutException.class.getName());
    }

    /** @param actions the item of {@code given} that met the outage, and those after it */
    private ScenarioResult finishRun(ExampleRun run, List<Action> actions, boolean hasFailed, int acceptedCount) {
        if (isHang && hasWaitedForReply(run)) {
            return runner.fail(
                    "The client of `" + sink.name() + "` was still waiting for a response after "
                            + sink.hangMillis() / 1000 + " seconds, so a hanging service blocks the flow.",
                    TIMEOUT_FIX,
                    run.createLedger().toCounts(1, 0, 0));
        }
        boolean isReported = hasFailed || !plan.hasDurableSource() && hasFailureReply(run);
        if (isReported && run.canRedeliver()) {
            run.redeliverInputs();
        } else if (isReported && (plan.delivery().isEmpty() || plan.acceptsLoss())) {
            return runner.pass(
                    "The flow reported the failure.", run.createLedger().toCounts(1, 0, 0));
        } else if (isReported || isTimer(run)) {
            // A timer's flow may handle a failure and leave the work to its next run.
            run.timeline.add(isTimer(run) ? "the timer fires again" : "the input is sent again");
            Action failedAction = actions.get(0);
            run.performAction(
                    failedAction.kind() == ActionKind.SOURCE
                            ? failedAction
                            : new Action(ActionKind.SOURCE, "", new MessageSnapshot()));
        }
        actions.stream().skip(1).forEach(run::performAction);
        run.recoverUntil(() -> run.createLedger().isSettled());
        return judgeRun(run, isReported, acceptedCount);
    }

    private ScenarioResult judgeRun(ExampleRun run, boolean isReported, int acceptedCount) {
        DeliveryLedger ledger = run.createLedger();
        String cause = describeCause(run, isReported);
        // The ledger counts no lookups, and takes a row that lacks an update for one that the fault altered.
        boolean isAbandoned = run.context.gate.getAdmittedCount(sink.name()) <= acceptedCount
                && !sink.isOptional()
                && ledger.missingOutputs.isEmpty()
                && ledger.deadLetterCount == 0;
        DeliveryCounts lossCounts = ledger.toCounts(run.example.listInputs().size(), 1, 0);
        if (isAbandoned && sink.role() == PlannedSink.Role.LOOKUP) {
            String reason = "The flow went on without the answer of `" + sink.name() + "`. " + cause;
            return runner.reportLoss(sink.acceptsLoss(), reason, LOOKUP_FIX, lossCounts);
        }
        if (isAbandoned && sink.isSql() && !ledger.visibleDifferences.isEmpty()) {
            String reason = "The statement of `" + sink.name() + "` was never executed, so "
                    + ledger.visibleDifferences.get(0) + ". " + cause;
            return runner.reportLoss(sink.acceptsLoss(), reason, Verdict.getLossFix(plan), lossCounts);
        }
        if (sink.isOptional() && ledger.isEmpty) {
            return runner.pass(
                    "The flow went on without `" + sink.name() + "`, as an example does.", ledger.toCounts());
        }
        if (sink.isOptional()) {
            ledger.excuseSink(sink.name());
        }
        boolean hasCaller = !plan.hasDurableSource() && !isTimer(run);
        return Verdict.judge(
                plan,
                runner.scenario,
                ledger,
                cause,
                (hasCaller ? REPLY_FIX : "") + Verdict.getLossFix(plan),
                run.timeline);
    }

    private String describeCause(ExampleRun run, boolean isReported) {
        String step = run.context.tracer.copyFailedSteps().values().stream()
                .filter(label -> !label.isEmpty())
                .findFirst()
                .map(label -> " at " + label)
                .orElse("");
        String outcome = isReported
                ? "The failure reached the source, but the redelivered message was skipped, or there was none."
                : plan.hasDurableSource()
                        ? "The source saw no failure, so it acknowledged the message and did not deliver it again."
                        : "The flow reported success.";
        return "The send to `" + sink.name() + "` " + (isHang ? "timed out" : "was refused") + step + ". " + outcome;
    }

    /** Returns whether a real HTTP client waited for the response with which a hang ends. */
    private boolean hasWaitedForReply(ExampleRun run) {
        return sink.refusal().metadata.containsKey("status")
                && run.context
                        .endpoints
                        .findFixture(run.context.getDeclaredUri("sink." + sink.name()))
                        .isPresent()
                && run.context.idleMonitor.clock.getTimeMillis() - lastRefusalMillis >= sink.hangMillis()
                && run.context.tracer.copyFailedSteps().keySet().stream()
                        .flatMap(failure -> ExceptionChains.listCauses(failure).stream())
                        .noneMatch(cause -> cause.getClass().getSimpleName().contains("Timeout"));
    }

    /** Returns whether the flow handled the failure and told its caller, as the design's examples allow. */
    private boolean hasFailureReply(ExampleRun run) {
        if (isTimer(run)) {
            return sink.hasHandledFailure() && !sink.isOptional();
        }
        MessageSnapshot reply = run.context.sources.getReply();
        if (reply == null) {
            return false;
        }
        String status = reply.metadata.getOrDefault("status", "");
        List<MessageSnapshot> successReplies = run.example.getExpected(SinkRegistry.REPLY);
        return status.matches("\\d{3}") && Integer.parseInt(status) >= FIRST_ERROR_STATUS && !isSwallowedStatus(run)
                || sink.hasHandledFailure()
                        && !successReplies.isEmpty()
                        && !DeliveryLedger.matches(successReplies.get(0), reply);
    }

    /** Returns whether the reply's status is only a header that no caller reads, since it expects no reply. */
    private static boolean isSwallowedStatus(ExampleRun run) {
        return run.context.getSetting("transport").isEmpty()
                && run.context.getSetting("pattern").isEmpty();
    }

    private static boolean isTimer(ExampleRun run) {
        return SchemeFamily.TIMER.contains(run.context.getDeclaredUri("source").scheme());
    }
}
