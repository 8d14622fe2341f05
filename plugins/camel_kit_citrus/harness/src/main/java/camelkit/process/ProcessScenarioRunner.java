package camelkit.process;

import camelkit.core.MessageSnapshot;
import camelkit.core.Unchecked;
import camelkit.resilience.Scenario;
import camelkit.resilience.ScenarioPlan;
import camelkit.resilience.ScenarioResult;
import camelkit.resilience.ScenarioRunner;
import camelkit.resilience.Timeline;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs the scenarios that need the application as its own process, in as few processes as possible. */
public final class ProcessScenarioRunner {
    private static final int MAX_PARALLEL_TRIALS = 4;

    /** Null if the application cannot be started. */
    private final ApplicationLauncher launcher;

    private final List<ScenarioResult> results = new ArrayList<>();
    private final List<List<Participant>> trials = new ArrayList<>();

    private ProcessScenarioRunner(ApplicationLauncher launcher) {
        this.launcher = launcher;
    }

    /** Returns the report of each scenario in {@code planFiles} that needs a process, by {@code FLOW/SCENARIO}. */
    public static Map<String, Object> runScenarios(List<Path> planFiles) throws Exception {
        ProcessScenarioRunner runner =
                new ProcessScenarioRunner(ApplicationLauncher.create().orElse(null));
        planFiles.forEach(planFile -> runner.addPlan(planFile, ScenarioPlan.load(planFile)));
        runner.runTrials();
        Map<String, Object> reports = new LinkedHashMap<>();
        runner.results.forEach(
                result -> reports.put(result.flow() + "/" + result.scenario().name(), result.toReport()));
        return reports;
    }

    /** Adds the trials of {@code plan}. The kills, the stop and the downtime of one example are combined. */
    private void addPlan(Path planFile, ScenarioPlan plan) {
        Map<String, Participant> combinedByExample = new LinkedHashMap<>();
        for (Scenario scenario : plan.scenarios()) {
            Participant participant = scenario.needsProcess()
                    ? selectParticipant(planFile, plan, scenario).orElse(null)
                    : null;
            if (participant == null) {
                continue;
            }
            Fault fault = Fault.forKind(scenario.kind());
            if (fault == Fault.LARGE_FILE || !participant.isTimeIndependent()) {
                trials.add(List.of(participant));
            } else if (fault == Fault.STOP_RETRYING) {
                addSharedTrial(participant);
            } else {
                combinedByExample.merge(participant.example().name(), participant, Participant::addScenarios);
            }
        }
        combinedByExample.values().forEach(this::addSharedTrial);
    }

    /** Returns the flow with its example for {@code scenario}, or else adds the result that says why there is none. */
    private Optional<Participant> selectParticipant(Path planFile, ScenarioPlan plan, Scenario scenario) {
        try {
            String skipReason = launcher != null
                    ? scenario.skipReason()
                    : "there is no packaged application that the harness can start";
            Optional<Participant> participant = skipReason.isEmpty()
                    ? ScenarioRunner.selectExample(plan, scenario)
                            .map(example -> new Participant(planFile, plan, example, List.of(scenario)))
                    : Optional.empty();
            if (skipReason.isEmpty()) {
                skipReason = participant
                        .map(ProcessScenarioRunner::findSkipReason)
                        .orElse("no example sends a message to " + scenario.sink());
            }
            if (skipReason.isEmpty()) {
                return participant;
            }
            results.add(ScenarioResult.skip(plan, scenario, skipReason));
        } catch (RuntimeException failure) {
            results.add(ScenarioResult.fromException(plan, scenario, failure, new Timeline()));
        }
        return Optional.empty();
    }

    private static String findSkipReason(Participant participant) {
        MessageSnapshot input = participant.selectLargestInput();
        return participant.listScenarios(Fault.LARGE_FILE).isEmpty()
                        || input.isText()
                                && LargeFile.fromExample(input.getText()).isPresent()
                ? ""
                : "the example's file is not lines, CSV or XML. Camel reads a JSON document into memory to split it, so the"
                        + " heap limits the size of such a file";
    }

    private void addSharedTrial(Participant participant) {
        for (int index = 0; index < trials.size(); index++) {
            if (trials.get(index).stream().allMatch(other -> canShareTrial(participant, other))) {
                List<Participant> participants = new ArrayList<>(trials.get(index));
                participants.add(participant);
                trials.set(index, participants);
                return;
            }
        }
        trials.add(List.of(participant));
    }

    private static boolean canShareTrial(Participant participant, Participant other) {
        return other.isTimeIndependent()
                && other.listScenarios(Fault.LARGE_FILE).isEmpty()
                && other.listScenarios(Fault.STOP_RETRYING).size()
                        == participant.listScenarios(Fault.STOP_RETRYING).size()
                && participant.canShareProcess(other);
    }

    /** Runs the trials in parallel, those with the most scenarios first. */
    private void runTrials() {
        int threadCount =
                Math.max(2, Math.min(MAX_PARALLEL_TRIALS, Runtime.getRuntime().availableProcessors() / 2));
        ExecutorService executor = Executors.newFixedThreadPool(threadCount);
        try {
            List<Future<List<ScenarioResult>>> futures = trials.stream()
                    .sorted(Comparator.comparing(
                            trial -> -trial.get(0).scenarios().size()))
                    .map(trial -> executor.submit(new Trial(launcher, trial)::run))
                    .toList();
            futures.forEach(future -> results.addAll(Unchecked.call(future::get)));
        } finally {
            executor.shutdownNow();
        }
    }
}
