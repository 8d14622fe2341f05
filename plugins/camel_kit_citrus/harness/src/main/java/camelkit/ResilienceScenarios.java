package camelkit;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.fail;

import camelkit.core.HarnessConfig;
import camelkit.resilience.Scenario;
import camelkit.resilience.ScenarioPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.util.json.JsonObject;
import org.apache.camel.util.json.Jsoner;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs the fault scenarios of every flow: {@code mvn verify surefire:test@resilience}. Its name keeps it out of the
 * {@code test} phase, when there is no jar yet. {@code -Dcamelkit.only=FLOW,FLOW} chooses some flows, and
 * {@code -Dcamelkit.scenarios=process} only the scenarios that start the packaged application.
 */
class ResilienceScenarios {
    private final Path projectDirectory = HarnessConfig.getProjectDirectory();
    private final Map<Path, ScenarioPlan> plans = new LinkedHashMap<>();
    private final Map<String, List<JsonObject>> resultsByFlow = new HashMap<>();
    private JsonObject processResults;

    @TestFactory
    List<DynamicTest> scenarios() throws IOException {
        loadPlans();
        boolean isProcessOnly = System.getProperty("camelkit.scenarios", "").equals("process");
        List<DynamicTest> tests = new ArrayList<>();
        plans.forEach((file, plan) -> {
            for (Scenario scenario : plan.scenarios()) {
                String name = plan.flow() + "/" + scenario.name();
                if (scenario.needsProcess()) {
                    tests.add(createTest(name, plan, () -> getProcessResults().getMap(name)));
                } else if (!isProcessOnly) {
                    tests.add(createTest(
                            name, plan, () -> AcceptanceTest.callHarness("runScenario", file + "#" + scenario.name())));
                }
            }
        });
        return tests;
    }

    private void loadPlans() throws IOException {
        List<String> selectedFlows = HarnessConfig.splitList(System.getProperty("camelkit.only", ""));
        Path directory = projectDirectory.resolve("test-harness/resilience");
        try (Stream<Path> files = Files.isDirectory(directory) ? Files.list(directory) : Stream.empty()) {
            files.filter(file -> file.toString().endsWith(".json"))
                    .sorted()
                    .forEach(file -> plans.put(projectDirectory.relativize(file), ScenarioPlan.load(file)));
        }
        plans.values().removeIf(plan -> !selectedFlows.isEmpty() && !selectedFlows.contains(plan.flow()));
        assertFalse(plans.isEmpty(), "There is no scenario to run in " + directory);
        for (ScenarioPlan plan : plans.values()) {
            Files.deleteIfExists(getResultFile(plan));
        }
    }

    /** Runs the process scenarios of all flows at the first call, since they share processes. */
    private JsonObject getProcessResults() throws Exception {
        if (processResults == null) {
            String files = plans.keySet().stream().map(Path::toString).collect(Collectors.joining(","));
            // Only a scenario with a choice of examples starts the application in this JVM, which Quarkus must build.
            boolean startsApplication = plans.values().stream()
                    .flatMap(plan -> plan.scenarios().stream())
                    .anyMatch(scenario ->
                            scenario.needsProcess() && scenario.examples().size() > 1);
            processResults = startsApplication
                    ? AcceptanceTest.callHarness("runProcessScenarios", files)
                    : (JsonObject) Jsoner.deserialize(Harness.runProcessScenarios(files));
        }
        return processResults;
    }

    private DynamicTest createTest(String name, ScenarioPlan plan, Callable<JsonObject> runScenario) {
        return DynamicTest.dynamicTest(name, () -> {
            JsonObject result = runScenario.call();
            List<JsonObject> results = resultsByFlow.computeIfAbsent(plan.flow(), flow -> new ArrayList<>());
            results.add(result);
            Files.createDirectories(getResultFile(plan).getParent());
            Files.writeString(getResultFile(plan), Jsoner.serialize(Map.of("scenarios", results)));
            AcceptanceTest.assertNotSkipped(name, result);
            if (!result.get("status").equals("PASS")) {
                List<String> timeline = result.getCollection("timeline");
                fail(name + ": " + result.get("reason") + "\n  " + String.join("\n  ", timeline) + "\n"
                        + result.get("fix"));
            }
        });
    }

    private Path getResultFile(ScenarioPlan plan) {
        return AcceptanceTest.getResultsDirectory().resolve("resilience/" + plan.flow() + ".json");
    }
}
