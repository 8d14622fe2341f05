package camelkit.resilience;

import java.util.Map;
import java.util.Optional;

/** Runs one scenario that needs no process of its own. */
public final class ScenarioRunner {
    final ScenarioPlan plan;
    final Scenario scenario;

    private Timeline timeline = new Timeline();
    private boolean isStuck;

    private ScenarioRunner(ScenarioPlan plan, Scenario scenario) {
        this.plan = plan;
        this.scenario = scenario;
    }

    /** Runs {@code scenario} on fresh applications in this JVM. It never throws. */
    public static ScenarioResult run(ScenarioPlan plan, Scenario scenario) {
        return new ScenarioRunner(plan, scenario).runScenario();
    }

    /** As {@link #run}, but returns the result as a JSON object that also says whether an application is stuck. */
    public static Map<String, Object> runToReport(ScenarioPlan plan, Scenario scenario) {
        ScenarioRunner runner = new ScenarioRunner(plan, scenario);
        Map<String, Object> report = runner.runScenario().toReport();
        report.put("stuck", runner.isStuck);
        return report;
    }

    /** Returns the first example of {@code scenario} that reaches its sink. If there are several, it runs them. */
    public static Optional<PlannedExample> selectExample(ScenarioPlan plan, Scenario scenario) {
        ScenarioRunner runner = new ScenarioRunner(plan, scenario);
        return scenario.examples().stream()
                .map(plan::getExample)
                .filter(example -> scenario.examples().size() == 1 || runner.reachesSink(example))
                .findFirst();
    }

    private boolean reachesSink(PlannedExample example) {
        try (ExampleRun run = createRun(example)) {
            run.performActions();
            return run.context.gate.getAdmittedCount(scenario.sink()) > 0;
        }
    }

    private ScenarioResult runScenario() {
        if (!scenario.skipReason().isEmpty()) {
            return skip(scenario.skipReason());
        }
        try {
            return switch (scenario.kind()) {
                case "outage", "hang" -> new OutageScenario(this).run();
                case "poison" -> new PoisonScenario(this).run();
                case "partial-file" -> new PartialFileScenario(this).run();
                case "hostile-text" -> new HostileTextScenario(this).run();
                default -> skip("it needs the packaged application");
            };
        } catch (Throwable failure) {
            return ScenarioResult.fromException(plan, scenario, failure, timeline);
        }
    }

    /** Returns a run of {@code example} with a new timeline, which replaces that of the previous run. */
    ExampleRun createRun(PlannedExample example) {
        timeline = new Timeline();
        timeline.add("example: " + example.name());
        return new ExampleRun(plan, example, timeline, () -> isStuck = true);
    }

    PlannedExample getFirstExample() {
        return plan.getExample(scenario.examples().get(0));
    }

    ScenarioResult pass(String reason, DeliveryCounts counts) {
        return ScenarioResult.pass(plan, scenario, reason, counts, timeline);
    }

    ScenarioResult fail(String reason, String fix, DeliveryCounts counts) {
        return ScenarioResult.fail(plan, scenario, reason, fix, counts, timeline);
    }

    /** Returns a failure for a lost message, or a pass if {@code acceptsLoss}. */
    ScenarioResult reportLoss(boolean acceptsLoss, String reason, String fix, DeliveryCounts counts) {
        return acceptsLoss ? pass(reason + Verdict.ACCEPTED_LOSS_NOTE, counts) : fail(reason, fix, counts);
    }

    ScenarioResult skip(String reason) {
        return ScenarioResult.skip(plan, scenario, reason);
    }

    ScenarioResult skipForStandIn() {
        return skip("the source is a stand-in, which keeps no messages");
    }
}
