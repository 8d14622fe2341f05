package camelkit.resilience;

import camelkit.core.MessageSnapshot;
import camelkit.resilience.PlannedExample.Action;
import camelkit.resilience.PlannedExample.ActionKind;
import java.util.Arrays;

/** The source polls while the first half of a file is written. That half must not be taken for the file. */
final class PartialFileScenario {
    private static final String FIX = "Give the source `readLock=changed` with a `readLockMinAge`, or a `doneFileName`."
            + " If the sender renames each finished file, select the final name in the design's URI with `include`,"
            + " and write `readLock=none` there.";

    private final ScenarioRunner runner;

    PartialFileScenario(ScenarioRunner runner) {
        this.runner = runner;
    }

    ScenarioResult run() {
        try (ExampleRun run = runner.createRun(runner.getFirstExample())) {
            run.startApplication();
            if (!run.canRedeliver()) {
                return runner.skipForStandIn();
            }
            boolean isWritten = false;
            for (Action action : run.example.given()) {
                if (isWritten || action.kind() != ActionKind.SOURCE || action.message().bytes.length == 0) {
                    run.performAction(action);
                    continue;
                }
                isWritten = true;
                MessageSnapshot file = action.message().copy();
                file.metadata.putIfAbsent(
                        "file", run.getSourceOptions().getOrDefault("fileName", "message." + getExtension(file)));
                if (isConsumedEarly(run, action.withMessage(createFirstHalf(file)))) {
                    return runner.reportLoss(
                            runner.plan.acceptsLoss(),
                            "The source consumed " + file.metadata.get("file") + " while it was still being written,"
                                    + " so the rest of the file is lost.",
                            FIX,
                            new DeliveryCounts(1, 0, 0, 0, 1, 0));
                }
                run.performAction(action.withMessage(file));
            }
            run.recoverUntil(() -> run.createLedger().isSettled());
            return Verdict.judge(
                    runner.plan,
                    runner.scenario,
                    run.createLedger(),
                    "The source had polled the file before it was complete.",
                    FIX,
                    run.timeline);
        }
    }

    /** A route may read {@code partialFile} if it then fails, sends nothing and leaves the file for a later poll. */
    private static boolean isConsumedEarly(ExampleRun run, Action partialFile) {
        long stepCount = run.context.tracer.stepCount.get();
        int outputCount = run.countAdmittedOutputs() + run.countSourceDeadLetters();
        run.timeline.add("the next input is half of a file that is still being written");
        boolean hasFailed = run.performAction(partialFile);
        return run.context.tracer.stepCount.get() > stepCount
                && (!hasFailed || run.countAdmittedOutputs() + run.countSourceDeadLetters() > outputCount);
    }

    private static MessageSnapshot createFirstHalf(MessageSnapshot file) {
        MessageSnapshot half = file.copy().withMetadata("growing", true);
        String text = file.getText();
        half.bytes = "binary".equals(file.bodyType)
                ? Arrays.copyOf(file.bytes, file.bytes.length / 2)
                : text.substring(0, text.length() / 2).getBytes(file.charset);
        return half;
    }

    private static String getExtension(MessageSnapshot file) {
        return file.bodyType.equals("text") ? "txt" : file.bodyType;
    }
}
