package camelkit.process;

import camelkit.core.ExampleContext;
import camelkit.core.MessageSnapshot;
import camelkit.process.Outcome.State;
import camelkit.resilience.DeliveryCounts;
import camelkit.resilience.Observation;
import camelkit.resilience.Scenario;
import camelkit.resilience.ScenarioResult;
import camelkit.resilience.ScenarioResult.Status;
import camelkit.resilience.Timeline;
import camelkit.resilience.Verdict;
import camelkit.spi.FixtureUnavailableException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One sequence of processes on the same resources. Each but the last ends with a fault, so the restart after one
 * scenario is also the start of the next, and the same messages go through all of them.
 */
final class Trial {
    private static final String SHUTDOWN_FIX =
            "End the retries at shutdown with `allowRedeliveryWhileStopping: false` in"
                    + " each redeliveryPolicy, and leave no loop or bean waiting. A multicast or a recipientList ignores that option, so"
                    + " also set camel.main.shutdownTimeout=20.";
    private static final String STREAMING_FIX =
            "Give the `split` `streaming: true`, and let no step before or in it read"
                    + " the whole body: no convertBodyTo, no ${body} in a log, no XPath on the document. For lines, split with"
                    + " `tokenize`. For CSV, unmarshal with `lazyLoad: true` and split ${body}. For XML, split with `xtokenize` or"
                    + " `tokenize: {token: ELEMENT, xml: true}`, not `xpath`. An FTP or SFTP source needs `localWorkDirectory`. If"
                    + " the requirements limit a file's size, the design can state it in the source's URI instead, as in"
                    + " `filterFile=${file:size} < 10000000`.";
    private static final String AGGREGATION_FIX = "Send each part inside the `split`, and let its aggregation strategy"
            + " keep only totals. Give an `aggregate` a `completionSize`. If the requirements need all parts in one"
            + " message, the design must limit the file's size in the source's URI, as in"
            + " `filterFile=${file:size} < 10000000`.";

    private final long stopTimeoutSeconds = Long.getLong("camelkit.stopTimeout", 30);
    private final ApplicationLauncher launcher;
    private final List<Participant> participants;
    private final Timeline timeline = new Timeline();
    private final Map<String, List<MessageSnapshot>> arrivals = new HashMap<>();
    /** Each fault with each sink that held a message when it occurred. */
    private final Set<Map.Entry<Fault, String>> appliedFaults = new HashSet<>();

    private Outcome outcome;
    private boolean hasStarted;
    private boolean hasStopTimedOut;
    private Throwable failure;

    /** Each of {@code participants} has kills and at most one stop, or else one scenario. All stop in the same way. */
    Trial(ApplicationLauncher launcher, List<Participant> participants) {
        this.launcher = launcher;
        this.participants = participants;
    }

    /** Runs the trial, and returns one result for each scenario. */
    List<ScenarioResult> run() {
        runProcesses();
        List<ScenarioResult> results = new ArrayList<>();
        for (Participant participant : participants) {
            for (Scenario scenario : participant.scenarios()) {
                ScenarioResult result = judgeScenario(participant, scenario);
                results.add(
                        isConclusive(result)
                                ? result
                                : new Trial(launcher, List.of(participant.withScenarios(List.of(scenario))))
                                        .run()
                                        .get(0));
            }
        }
        return results;
    }

    private boolean isCombined() {
        return participants.size() > 1 || participants.get(0).scenarios().size() > 1;
    }

    /** A combined trial proves that nothing went wrong. To find which fault did harm, each scenario runs on its own. */
    private boolean isConclusive(ScenarioResult result) {
        if (!isCombined() || result.isInfrastructureMissing()) {
            return true;
        }
        if (failure != null) {
            return false;
        }
        boolean hasKnownCause = outcome.state() == State.SKIPPED || hasStopTimedOut && isStop(result.scenario());
        // A refused message may go to a dead letter, but that of a broker does not show which flow it is from.
        boolean isDeadLetterExpected = hasFault(Fault.STOP_RETRYING) && outcome.sourceDeadLetterCount() == 0;
        return hasKnownCause && participants.size() == 1
                || result.status() == Status.PASS
                        && result.counts().lost() == 0
                        && (result.counts().deadLettered() == 0 || isDeadLetterExpected);
    }

    private static boolean isStop(Scenario scenario) {
        return Set.of(Fault.STOP, Fault.STOP_RETRYING).contains(Fault.forKind(scenario.kind()));
    }

    private boolean hasFault(Fault fault) {
        return participants.stream()
                .anyMatch(participant -> !participant.listScenarios(fault).isEmpty());
    }

    private void runProcesses() {
        ExampleContext context = new ExampleContext();
        try {
            context.setUp(Participant.mergeSettings(participants));
            ProcessSettings settings = ProcessSettings.create(context);
            if (launcher.lacksDatabaseDriver(settings)) {
                outcome = Outcome.of(
                        State.SKIPPED,
                        "the design names no database product or no schema, so tests use H2, for which the packaged"
                                + " application has no driver; give the design a schema, and a JDBC URL or a database"
                                + " service");
                return;
            }
            participants.forEach(participant -> participant.example().insertRows(context));
            List<Fault> faults = listFaults();
            for (int index = 0; index < faults.size() && (index == 0 || outcome.state() == State.HELD); index++) {
                runProcess(
                        new ProcessTask(
                                context.getResourceId(),
                                context.getWorkDirectory(),
                                index + 1,
                                participants,
                                isCombined() || hasFault(Fault.NONE),
                                faults.get(index),
                                listHeldSinks(faults.get(index), index),
                                index == 0 ? ProcessTask.Progress.NONE : outcome.progress()),
                        settings);
            }
        } catch (Exception caught) {
            failure = caught;
        } finally {
            context.close();
        }
    }

    /** Returns the fault of each process. */
    private List<Fault> listFaults() {
        if (hasFault(Fault.LARGE_FILE)) {
            return List.of(Fault.LARGE_FILE);
        }
        int killCount = participants.stream()
                .mapToInt(participant -> participant.listScenarios(Fault.KILL).size())
                .max()
                .orElseThrow();
        List<Fault> faults = new ArrayList<>(Collections.nCopies(killCount, Fault.KILL));
        List.of(Fault.STOP, Fault.STOP_RETRYING).stream().filter(this::hasFault).forEach(faults::add);
        faults.add(Fault.NONE);
        return faults;
    }

    /** A flow with fewer kills than another holds a message again, so that it still has one at the stop. */
    private List<String> listHeldSinks(Fault fault, int processIndex) {
        List<String> sinkNames = new ArrayList<>();
        for (Participant participant : participants) {
            List<Scenario> kills = participant.listScenarios(Fault.KILL);
            Optional<Scenario> stop =
                    participant.scenarios().stream().filter(Trial::isStop).findFirst();
            if (fault == Fault.KILL && processIndex < kills.size()) {
                sinkNames.add(kills.get(processIndex).sink());
            } else if (fault != Fault.NONE) {
                stop.map(Scenario::sink).ifPresent(sinkNames::add);
            }
        }
        return sinkNames;
    }

    private void runProcess(ProcessTask task, ProcessSettings settings) throws Exception {
        timeline.add(
                task.number() > 1
                        ? "The application starts again"
                        : "The application starts from " + launcher.describeApplication());
        try (ApplicationProcess process = new ApplicationProcess(launcher, task, settings, timeline, arrivals)) {
            outcome = process.awaitOutcome();
            hasStarted = process.hasStarted();
            if (outcome.state() != State.HELD) {
                return;
            }
            outcome.heldSinks().forEach(name -> appliedFaults.add(Map.entry(task.fault(), name)));
            if (task.fault() != Fault.KILL) {
                hasStopTimedOut = !process.stop(stopTimeoutSeconds);
            }
            if (task.fault() == Fault.KILL || hasStopTimedOut) {
                timeline.add("The application gets SIGKILL");
            }
        }
    }

    private ScenarioResult judgeScenario(Participant participant, Scenario scenario) {
        if (failure != null) {
            return ScenarioResult.fromException(participant.plan(), scenario, failure, timeline);
        }
        return switch (outcome.state()) {
            case SKIPPED -> ScenarioResult.skip(participant.plan(), scenario, outcome.reason());
            case UNAVAILABLE ->
                ScenarioResult.fromException(
                        participant.plan(), scenario, new FixtureUnavailableException(outcome.reason()), timeline);
            case FINISHED ->
                hasFault(Fault.LARGE_FILE)
                        ? ScenarioResult.pass(
                                participant.plan(),
                                scenario,
                                outcome.reason(),
                                new DeliveryCounts(1, 1, 0, 0, 0, 0),
                                timeline)
                        : judgeDelivery(participant, scenario);
            default -> judgeAbnormalEnd(participant, scenario);
        };
    }

    private ScenarioResult judgeAbnormalEnd(Participant participant, Scenario scenario) {
        boolean isAggregate = outcome.state() == State.AGGREGATE_TOO_LARGE;
        boolean isLargeFile = isAggregate || outcome.state() == State.OUT_OF_MEMORY && hasFault(Fault.LARGE_FILE);
        String heap = "a heap of " + ApplicationProcess.SMALL_HEAP_MEGABYTES + " MB";
        if (isLargeFile && !hasStarted) {
            return ScenarioResult.skip(participant.plan(), scenario, "the application does not start with " + heap);
        }
        String reason = outcome.reason()
                + (isLargeFile ? " on a file of " + LargeFile.SIZE_MEGABYTES + " MB, with " + heap : "") + ".";
        String fix = isAggregate ? AGGREGATION_FIX : isLargeFile ? STREAMING_FIX : "";
        return ScenarioResult.fail(participant.plan(), scenario, reason, fix, DeliveryCounts.NONE, timeline);
    }

    private ScenarioResult judgeDelivery(Participant participant, Scenario scenario) {
        Map<String, List<MessageSnapshot>> ownArrivals = new HashMap<>(arrivals);
        int failedInputCount = ownArrivals
                .getOrDefault(participant.getFailureSinkName(), List.of())
                .size();
        if (participants.size() > 1) {
            ownArrivals.keySet().removeIf(name -> !participant.ownsSink(name));
        }
        Observation observation = new Observation(ownArrivals, outcome.sourceDeadLetterCount() + failedInputCount);
        ScenarioResult result =
                Verdict.judge(participant.plan(), scenario, participant.example(), observation, timeline);
        Fault fault = Fault.forKind(scenario.kind());
        if (result.status() != Status.PASS) {
            return result;
        }
        if (fault != Fault.NONE && !appliedFaults.contains(Map.entry(fault, scenario.sink()))) {
            return ScenarioResult.skip(
                    participant.plan(), scenario, "no message of the example reached " + scenario.sink());
        }
        if (hasStopTimedOut && isStop(scenario)) {
            String reason = "The application was still running " + stopTimeoutSeconds + " s after SIGTERM.";
            return ScenarioResult.fail(participant.plan(), scenario, reason, SHUTDOWN_FIX, result.counts(), timeline);
        }
        return result;
    }
}
