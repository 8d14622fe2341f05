package camelkit.resilience;

import camelkit.core.ExceptionChains;
import camelkit.spi.FixtureUnavailableException;
import camelkit.time.IdleTimeoutException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The result of one scenario. Its JSON schema is {@code camel_kit_citrus.resilience.results}.
 *
 * @param reason what happened; a PASS has one if messages were blocked, rejected or lost by design
 * @param fix for a FAIL, a change that corrects it
 * @param isInfrastructureMissing whether it was skipped for lack of a server
 */
public record ScenarioResult(
        String flow,
        Scenario scenario,
        Status status,
        String reason,
        String fix,
        DeliveryCounts counts,
        List<String> timeline,
        boolean isInfrastructureMissing) {
    public enum Status {
        PASS,
        FAIL,
        SKIPPED
    }

    public static ScenarioResult pass(
            ScenarioPlan plan, Scenario scenario, String reason, DeliveryCounts counts, Timeline timeline) {
        return new ScenarioResult(plan.flow(), scenario, Status.PASS, reason, "", counts, timeline.list(), false);
    }

    public static ScenarioResult fail(
            ScenarioPlan plan, Scenario scenario, String reason, String fix, DeliveryCounts counts, Timeline timeline) {
        return new ScenarioResult(plan.flow(), scenario, Status.FAIL, reason, fix, counts, timeline.list(), false);
    }

    public static ScenarioResult skip(ScenarioPlan plan, Scenario scenario, String reason) {
        return skip(plan, scenario, reason, false);
    }

    private static ScenarioResult skip(
            ScenarioPlan plan, Scenario scenario, String reason, boolean isInfrastructureMissing) {
        return new ScenarioResult(
                plan.flow(),
                scenario,
                Status.SKIPPED,
                reason,
                "",
                DeliveryCounts.NONE,
                List.of(),
                isInfrastructureMissing);
    }

    /** Returns the result of a scenario that ended with {@code failure}: SKIPPED if a server is missing, else FAIL. */
    public static ScenarioResult fromException(
            ScenarioPlan plan, Scenario scenario, Throwable failure, Timeline timeline) {
        List<Throwable> causes = ExceptionChains.listCauses(failure);
        for (Throwable cause : causes) {
            if (cause instanceof FixtureUnavailableException) {
                return skip(plan, scenario, cause.getMessage(), true);
            }
            if (cause instanceof IdleTimeoutException) {
                return fail(
                        plan,
                        scenario,
                        "The route does not end: " + cause.getMessage() + ".",
                        "Limit the loop or the retries, and let the failure reach the source or the dead letter.",
                        DeliveryCounts.NONE,
                        timeline);
            }
        }
        String reason = "The scenario could not be run: " + causes.get(causes.size() - 1);
        return fail(plan, scenario, reason, "", DeliveryCounts.NONE, timeline);
    }

    public Map<String, Object> toReport() {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("flow", flow);
        report.put("kind", scenario.kind());
        report.put("sink", scenario.sink());
        report.put("status", status.name());
        report.put("reason", reason);
        report.put("fix", fix);
        report.put("counts", counts.toReport());
        report.put("timeline", timeline);
        report.put("infrastructureMissing", isInfrastructureMissing);
        return report;
    }
}
