package camelkit.resilience;

/** Holds what arrived in a scenario to the flow's delivery guarantee. */
public final class Verdict {
    static final String ACCEPTED_LOSS_NOTE = " The flow is at-most-once.";
    static final String NO_OUTPUT_REASON = "no output of the example was observed, so a loss would not show";
    private static final String LOSS_FIX = "Let the failure reach the source or a dead letter: do not catch, handle or"
            + " continue it without one, and keep throwExceptionOnFailure on. Send on the source's thread: call"
            + " `direct:` with `to` in place of `seda:` or `wireTap`. Give an aggregator in this flow's route"
            + " `aggregationRepository: %s-batches` (the run supplies that bean), and let a custom strategy return the"
            + " old exchange. Give an `idempotentConsumer` `eager: false`, and leave `removeOnFailure` on. On Kafka,"
            + " set `breakOnFirstError=true`; on JMS, `transacted=true`. If the"
            + " requirements accept this loss, the design needs `delivery: at-most-once`.";
    private static final String POLLED_ROW_FIX = "Update or delete a polled row only after every send for it has"
            + " succeeded, and send on the timer's thread: no `seda:` or `wireTap`. If rows are claimed first, the query"
            + " must select the claimed rows again after a restart. If the requirements accept this loss, the design"
            + " needs `delivery: at-most-once`.";
    private static final String DUPLICATE_FIX =
            "Make each write idempotent: upsert or skip a row by a unique key of the"
                    + " message, and derive a file's name from the message, not from the time or the exchange id.";

    private Verdict() {}

    /** Judges {@code observation}, which was made after the fault had ended and the source had redelivered. */
    public static ScenarioResult judge(
            ScenarioPlan plan, Scenario scenario, PlannedExample example, Observation observation, Timeline timeline) {
        String lossFix = plan.hasDurableSource() ? getLossFix(plan) : POLLED_ROW_FIX;
        return judge(plan, scenario, new DeliveryLedger(plan, example, observation), "", lossFix, timeline);
    }

    /** @param cause a sentence on why outputs are missing, or "" */
    static ScenarioResult judge(
            ScenarioPlan plan,
            Scenario scenario,
            DeliveryLedger ledger,
            String cause,
            String lossFix,
            Timeline timeline) {
        if (ledger.isEmpty) {
            return ScenarioResult.skip(plan, scenario, NO_OUTPUT_REASON);
        }
        DeliveryCounts counts = ledger.toCounts();
        if (!ledger.isSettled()) {
            String reason = (ledger.describeLoss() + " " + cause).strip();
            return ledger.acceptsLoss()
                    ? ScenarioResult.pass(plan, scenario, reason + ACCEPTED_LOSS_NOTE, counts, timeline)
                    : ScenarioResult.fail(plan, scenario, reason, lossFix, counts, timeline);
        }
        if (plan.isExactlyOnce() && ledger.deadLetterCount == 0 && !ledger.visibleDifferences.isEmpty()) {
            String reason = "The flow is exactly-once, but " + String.join(", and ", ledger.visibleDifferences) + ".";
            return ScenarioResult.fail(plan, scenario, reason, DUPLICATE_FIX, counts, timeline);
        }
        return ScenarioResult.pass(plan, scenario, "", counts, timeline);
    }

    static String getLossFix(ScenarioPlan plan) {
        return LOSS_FIX.formatted(plan.flow());
    }
}
