package camelkit.resilience;

import camelkit.core.ExceptionChains;
import camelkit.resilience.InjectionDetector.Defect;
import camelkit.spi.FixtureUnavailableException;
import camelkit.time.IdleTimeoutException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Runs the examples with hostile characters in their text values. All values get them at once. If the route then
 * takes another path, the values are bisected, so that a rejected value hides no other.
 */
final class HostileTextScenario {
    private static final int MAX_RUN_COUNT = 60;

    /**
     * What one run showed.
     *
     * @param steps the steps that it reached; empty if the harness could not give it the text
     */
    private record Outcome(Set<String> steps, int failureCount, List<Defect> defects, Timeline timeline) {
        boolean followsPath(Outcome baseline) {
            return steps.equals(baseline.steps) && failureCount == baseline.failureCount;
        }
    }

    private record Finding(List<String> labels, Defect defect, Timeline timeline) {}

    private final ScenarioRunner runner;
    /** The values that the route rejects or routes by, when they alone have the characters. */
    private final Set<String> divertingLabels = new HashSet<>();

    private int runCount;
    private int sentCount;
    private int deliveredCount;
    private boolean isTruncated;
    /** Whether the application has received a value with the characters. */
    private boolean hasSentText;

    HostileTextScenario(ScenarioRunner runner) {
        this.runner = runner;
    }

    ScenarioResult run() {
        Set<Set<String>> testedPaths = new HashSet<>();
        for (String name : runner.scenario.examples()) {
            PlannedExample example = runner.plan.getExample(name);
            List<String> labels = HostileTextInjector.listLabels(example);
            labels.removeAll(divertingLabels);
            if (labels.isEmpty()) {
                continue;
            }
            Outcome baseline = runExample(example, List.of());
            Set<String> pathAndLabels = new HashSet<>(baseline.steps());
            pathAndLabels.addAll(labels);
            if (testedPaths.stream().anyMatch(tested -> tested.containsAll(pathAndLabels))) {
                continue;
            }
            testedPaths.add(pathAndLabels);
            Optional<Finding> finding = findDefect(example, baseline, labels);
            if (finding.isPresent()) {
                return reportFinding(finding.get());
            }
        }
        if (!hasSentText) {
            return runner.skip(
                    runCount == 0
                            ? "the examples have no text values"
                            : "no value with the hostile text reached the application");
        }
        String reason = isTruncated ? "Some values were not tried alone, after " + MAX_RUN_COUNT + " runs." : "";
        return ScenarioResult.pass(runner.plan, runner.scenario, reason, getCounts(), new Timeline());
    }

    private Optional<Finding> findDefect(PlannedExample example, Outcome baseline, List<String> labels) {
        Outcome outcome = runExample(example, labels);
        Optional<Finding> finding = outcome.defects().stream()
                .filter(defect -> baseline.defects().stream()
                        .noneMatch(known -> known.kind() == defect.kind()
                                && known.location().equals(defect.location())))
                .findFirst()
                .map(defect -> new Finding(labels, defect, outcome.timeline()));
        if (finding.isEmpty() && outcome.followsPath(baseline)) {
            return finding;
        }
        if (labels.size() == 1) {
            divertingLabels.addAll(labels);
            return finding;
        }
        if (runCount >= MAX_RUN_COUNT) {
            isTruncated = true;
            return finding;
        }
        int middle = labels.size() / 2;
        return findDefect(example, baseline, labels.subList(0, middle))
                .or(() -> findDefect(example, baseline, labels.subList(middle, labels.size())))
                .or(() -> finding);
    }

    /** Runs {@code example} with hostile characters in the values that have one of {@code labels}. */
    private Outcome runExample(PlannedExample example, List<String> labels) {
        runCount++;
        try (ExampleRun run = runner.createRun(HostileTextInjector.injectText(example, labels))) {
            if (!labels.isEmpty()) {
                run.limitRetries();
            }
            try {
                run.performActions();
            } catch (RuntimeException e) {
                if (labels.isEmpty() || !isRejection(run, e)) {
                    throw e;
                }
                hasSentText |= run.context.tracer.stepCount.get() > 0;
                List<Defect> defects = run.context.getCamelContext() == null
                        ? List.of()
                        : findDefects(run, new Observation(run.context.sinks.copyMessagesBySink(), 0), labels);
                return new Outcome(Set.of(), 0, defects, run.timeline);
            }
            if (!labels.isEmpty()) {
                hasSentText = true;
                sentCount += example.listInputs().size();
                deliveredCount += run.countAdmittedOutputs();
            }
            return new Outcome(
                    run.context.tracer.copyReachedSteps(),
                    run.context.tracer.copyFailedSteps().size(),
                    findDefects(run, run.observeSinks(), labels),
                    run.timeline);
        }
    }

    private static List<Defect> findDefects(ExampleRun run, Observation observation, List<String> labels) {
        boolean isInputWellFormed = labels.stream().noneMatch(label -> label.startsWith(TextValue.PLAIN_BODY_LABEL));
        return InjectionDetector.findDefects(run, observation, isInputWellFormed);
    }

    /** A database or a client may refuse the text, and a flow with unlimited retries keeps retrying it. */
    private boolean isRejection(ExampleRun run, RuntimeException failure) {
        List<Throwable> causes = ExceptionChains.listCauses(failure);
        return !run.context.isStarting()
                && causes.stream().noneMatch(FixtureUnavailableException.class::isInstance)
                && (runner.plan.retryCount() < 0 || causes.stream().noneMatch(IdleTimeoutException.class::isInstance));
    }

    private ScenarioResult reportFinding(Finding finding) {
        String reason = "With " + HostileTextInjector.SUFFIX + " appended to " + String.join(" and ", finding.labels())
                + ", " + finding.defect().description();
        return ScenarioResult.fail(
                runner.plan, runner.scenario, reason, finding.defect().kind().fix, getCounts(), finding.timeline());
    }

    private DeliveryCounts getCounts() {
        return new DeliveryCounts(sentCount, deliveredCount, 0, 0, 0, 0);
    }
}
