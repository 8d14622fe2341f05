package camelkit.process;

import camelkit.core.ExampleContext;
import camelkit.core.ExceptionChains;
import camelkit.core.MessageSnapshot;
import camelkit.core.ResourceScope;
import camelkit.core.Unchecked;
import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SinkGate;
import camelkit.endpoint.SourceDriver;
import camelkit.process.Outcome.State;
import camelkit.resilience.Observation;
import camelkit.resilience.PlannedExample;
import camelkit.spi.FixtureUnavailableException;
import camelkit.spi.ServiceFixture;
import com.eclipsesource.json.Json;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.support.RoutePolicySupport;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.SynchronizationAdapter;

/** Executes a {@link ProcessTask} inside the application's process, and reports to the {@link Journal}. */
final class TaskExecutor extends RoutePolicySupport {
    /** The scenario cannot be applied to this flow. */
    static final class NotApplicableException extends RuntimeException {
        NotApplicableException(String reason) {
            super(reason);
        }
    }

    private final ProcessTask task;
    private final Journal journal;
    private final ExampleContext context;
    private final SplitSampler sampler;
    private final Thread taskThread = Thread.currentThread();
    private final List<Map.Entry<String, MessageSnapshot>> serverArrivals = new ArrayList<>();
    private final Set<String> storedFlows = new HashSet<>();
    private ProcessTask.Progress progress;

    private TaskExecutor(ProcessTask task, Journal journal, AttachedAdapter adapter) {
        this.task = task;
        this.journal = journal;
        progress = task.progress();
        sampler = new SplitSampler(journal::writeEvent);
        context = new ExampleContext(ResourceScope.attach(task.resourceId(), task.workDirectory()));
        context.setAdapterFactory(() -> adapter);
        adapter.setExtraInstrumentation(this::instrumentContext);
    }

    /** Executes the task of this process. The test's JVM ends the process once it has read the outcome. */
    static void executeTask(AttachedAdapter adapter) {
        try {
            ProcessTask task = ProcessTask.fromJson(
                    Json.parse(System.getProperty(ProcessTask.PROPERTY)).asObject());
            Journal journal = new Journal(task);
            try {
                new TaskExecutor(task, journal, adapter).execute();
            } catch (Exception failure) {
                reportFailure(journal, failure);
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    private static void reportFailure(Journal journal, Exception failure) {
        List<Throwable> causes = ExceptionChains.listCauses(failure);
        for (Throwable cause : causes) {
            if (cause instanceof NotApplicableException || cause instanceof FixtureUnavailableException) {
                State state = cause instanceof NotApplicableException ? State.SKIPPED : State.UNAVAILABLE;
                journal.writeOutcome(Outcome.of(state, cause.getMessage()));
                return;
            }
        }
        journal.writeOutcome(
                Outcome.of(State.FAILED, "The scenario could not be run: " + causes.get(causes.size() - 1)));
    }

    private void execute() throws Exception {
        HoldDetector.install(context, task.heldSinks());
        context.setUp(Participant.mergeSettings(task.participants()));
        task.participants().forEach(participant -> participant.example().addReplies(context));
        context.sinks.setCallCounts(progress.callCounts());
        if (task.fault() != Fault.LARGE_FILE) {
            context.gate.setListener(journal::writeEvent);
            context.sinks.setListener(this::recordArrival);
        }
        context.ensureStarted();
        journal.writeStart();
        task.participants().forEach(this::checkSource);
        try {
            if (task.fault() == Fault.LARGE_FILE) {
                journal.writeOutcome(processLargeFile());
                return;
            }
            processInputs();
        } catch (HoldDetector.MessageHeldException held) {
            awaitFault();
            return;
        }
        reportFinalState();
    }

    private void instrumentContext(CamelContext camelContext) {
        camelContext.addRoutePolicyFactory((owner, id, route) -> this);
        if (task.fault() == Fault.LARGE_FILE) {
            camelContext.getCamelContextExtension().addInterceptStrategy(sampler);
        }
    }

    /** Fixtures read a server's messages on the task's thread. Each process reads all, so only the last reports them. */
    private void recordArrival(String sinkName, MessageSnapshot message) {
        if (Thread.currentThread() != taskThread) {
            journal.writeArrival(sinkName, message);
        } else {
            serverArrivals.add(Map.entry(sinkName, message));
        }
    }

    private void reportFinalState() {
        context.recordFinalState();
        serverArrivals.forEach(arrival -> journal.writeArrival(arrival.getKey(), arrival.getValue()));
        int deadLetterCount = context.fixtures.collectResults(ServiceFixture::countDeadLetters).stream()
                .mapToInt(Integer::intValue)
                .sum();
        journal.writeOutcome(new Outcome(State.FINISHED, "", List.of(), progress, deadLetterCount));
    }

    private Route getSourceRoute(Participant participant) {
        EndpointUri source = getSourceUri(participant);
        return context.sources
                .findConsumerRoute(source)
                .orElseThrow(() -> new IllegalStateException("No route consumes from " + source));
    }

    private EndpointUri getSourceUri(Participant participant) {
        return context.getDeclaredUri(
                participant == task.participants().get(0)
                        ? "source"
                        : "calls." + participant.plan().flow());
    }

    private void checkSource(Participant participant) {
        if (participant.isTablePoller()) {
            return;
        }
        requireRealSource(participant);
        EndpointUri source = EndpointUri.of(SourceDriver.getSourceEndpoint(getSourceRoute(participant)));
        if ("latest".equals(source.options().get("autoOffsetReset"))) {
            throw new NotApplicableException("the source has autoOffsetReset=latest, so until its first commit it skips"
                    + " the records from before a start");
        }
    }

    private ServiceFixture requireRealSource(Participant participant) {
        return context.endpoints
                .findFixture(getSourceUri(participant))
                .orElseThrow(() -> new NotApplicableException(
                        "the source is a stand-in, which keeps no message when the process ends"));
    }

    private Optional<Participant> findParticipant(Route route) {
        return task.participants().stream()
                .filter(participant -> getSourceUri(participant).matchesUri(EndpointUri.of(route.getEndpoint())))
                .findFirst();
    }

    /** Stores the inputs that arrive while the application is down. No consumer has started yet. */
    @Override
    public void onInit(Route route) {
        if (task.storesInputs() && task.number() == 1) {
            try {
                findParticipant(route)
                        .filter(participant -> !participant.isTablePoller()) // its input is the example's rows
                        .filter(participant ->
                                storedFlows.add(participant.plan().flow()))
                        .ifPresent(participant -> participant
                                .example()
                                .listInputs()
                                .forEach(input -> {
                                    storeInput(participant, route, input);
                                    journal.writeEvent(
                                            "Before the source starts, it gets " + SinkGate.abbreviateMessage(input));
                                }));
            } catch (RuntimeException failure) {
                reportFailure(journal, failure);
                throw failure;
            }
        }
    }

    private void storeInput(Participant participant, Route route, MessageSnapshot input) {
        if (!Unchecked.call(() -> requireRealSource(participant).storeInput(route, input))) {
            throw new NotApplicableException("the source's test server takes no input while the application is down");
        }
    }

    @Override
    public void onExchangeBegin(Route route, Exchange exchange) {
        if (!isFromSource(route, exchange)) {
            return;
        }
        journal.writeEvent("The route " + route.getId() + " takes a message from its source");
        // Camel does not call onExchangeDone during a shutdown.
        exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
            @Override
            public void onDone(Exchange completed) {
                recordCompletion(route, completed);
            }

            /** A polled source acknowledges in such a callback too, which seda passes on to its own route. */
            @Override
            public boolean allowHandover() {
                return route.getConsumer() instanceof ScheduledPollConsumer;
            }
        });
    }

    private void recordCompletion(Route route, Exchange exchange) {
        if (exchange.getException() == null) {
            journal.writeEvent("The route " + route.getId() + " ends, so its source acknowledges the message");
            return;
        }
        journal.writeEvent("The route " + route.getId() + " fails with "
                + MessageSnapshot.truncate(exchange.getException().toString()));
        if (Observation.setsFailuresAside(
                EndpointUri.of(SourceDriver.getSourceEndpoint(route)).options())) {
            journal.writeArrival(findParticipant(route).orElseThrow().getFailureSinkName(), new MessageSnapshot());
        }
    }

    private boolean isFromSource(Route route, Exchange exchange) {
        return route.getId().equals(exchange.getFromRouteId())
                && exchange.getProperty(Exchange.CORRELATION_ID) == null
                && findParticipant(route).isPresent();
    }

    /** Consumes what waits at the sources, continues with {@code given}, and fires the timeouts of open batches. */
    private void processInputs() {
        if (task.storesInputs() || task.number() > 1) {
            consumeBacklog();
        }
        // Flows that share a process have stored inputs and no waits.
        Participant participant = task.participants().get(0);
        List<PlannedExample.Action> actions = participant.example().given();
        for (int index = progress.actionCount(); index < actions.size(); index++) {
            PlannedExample.Action action = actions.get(index);
            boolean isInput = action.kind() == PlannedExample.ActionKind.SOURCE;
            if (!(isInput && task.storesInputs())) {
                // A wait fires the timer of a table poller, so the next process repeats an interrupted one.
                boolean isRepeated = !isInput && participant.isTablePoller();
                progress = new ProcessTask.Progress(isRepeated ? index : index + 1, context.sinks.getCallCounts());
                journal.writeEvent(
                        isInput
                                ? "The source gets " + SinkGate.abbreviateMessage(action.message())
                                : "The clock advances by " + action.message().getText());
                action.perform(context);
            }
        }
        context.idleMonitor.advanceClock(context.getCamelContext(), TimeUnit.DAYS.toMillis(366), false);
    }

    /** Polls at most once for each input, since a poll may be limited to one, and a failing input always returns. */
    private void consumeBacklog() {
        int inputCount = task.participants().stream()
                .mapToInt(participant -> participant.example().listInputs().size())
                .max()
                .orElse(0);
        long stepCount = -1;
        for (int attempt = 0;
                attempt < Math.max(1, inputCount) && stepCount != context.tracer.stepCount.get();
                attempt++) {
            stepCount = context.tracer.stepCount.get();
            context.sources.resumeDelivery();
            context.getCamelContext().getRoutes().stream()
                    .filter(this::isPolledSource)
                    .forEach(context.sources::pollOnce);
            task.participants().stream()
                    .filter(Participant::isTablePoller)
                    .map(this::getSourceRoute)
                    .forEach(context.sources::fireTimer);
            context.idleMonitor.waitUntilIdle(context.getCamelContext(), () -> false);
            context.fixtures.forEach(ServiceFixture::onIdle);
        }
    }

    private boolean isPolledSource(Route route) {
        EndpointUri source = EndpointUri.of(SourceDriver.getSourceEndpoint(route));
        return route.getConsumer() instanceof ScheduledPollConsumer
                && (findParticipant(route).isPresent()
                        || context.sources.findCalledRoute(source).isPresent());
    }

    private Outcome processLargeFile() throws Exception {
        if (!sampler.hasSplitter()) {
            throw new NotApplicableException("the route has no split step");
        }
        Participant participant = task.participants().get(0);
        Route route = getSourceRoute(participant);
        // The fixture stores a placeholder, since the file does not fit into this heap.
        MessageSnapshot example = participant.selectLargestInput();
        MessageSnapshot placeholder = new MessageSnapshot();
        placeholder.metadata.putAll(example.metadata);
        placeholder.metadata.remove("growing");
        placeholder.bodyType = example.bodyType;
        placeholder.bytes = UUID.randomUUID().toString().getBytes(placeholder.charset);
        storeInput(participant, route, placeholder);
        Charset charset = Charset.forName(getSourceUri(participant).options().getOrDefault("charset", "UTF-8"));
        LargeFile.fromExample(example.getText())
                .orElseThrow()
                .replacePlaceholder(task.workDirectory(), placeholder.getText(), charset);
        journal.writeEvent(
                "The source gets a file of " + LargeFile.SIZE_MEGABYTES + " MB that repeats the example's records");
        context.sources.pollOnce(route);
        context.idleMonitor.waitUntilIdle(context.getCamelContext(), () -> false);
        Optional<String> reason = sampler.findUnprovenReason();
        if (reason.isPresent()) {
            throw new NotApplicableException(reason.get());
        }
        return sampler.findAggregateGrowth().map(TaskExecutor::judgeGrowth).orElse(Outcome.of(State.FINISHED, ""));
    }

    private static Outcome judgeGrowth(SplitSampler.AggregateGrowth growth) {
        String reason = "The aggregate of the step " + growth.step() + " grows with each part, to an estimated "
                + growth.megabytes() + " MB";
        if (growth.exhaustsHeap()) {
            return Outcome.of(State.AGGREGATE_TOO_LARGE, reason);
        }
        return Outcome.of(
                State.FINISHED,
                reason + (growth.spansFile() ? "." : " unless it completes earlier, which is not proven."));
    }

    private void awaitFault() throws InterruptedException {
        context.fixtures.forEach(ServiceFixture::awaitAcknowledgements);
        ShutdownDriver shutdown = new ShutdownDriver(context);
        List<String> heldSinks =
                task.heldSinks().stream().filter(context.gate::isHolding).toList();
        journal.writeOutcome(new Outcome(State.HELD, "", heldSinks, progress, 0));
        try {
            shutdown.driveShutdown(task.fault() == Fault.STOP_RETRYING ? this::refuseMessages : context.gate::open);
        } catch (RuntimeException failure) {
            journal.writeEvent("During the shutdown: " + failure.getMessage());
        }
    }

    private void refuseMessages() {
        task.participants()
                .forEach(participant -> task.heldSinks().stream()
                        .filter(participant::ownsSink)
                        .forEach(name -> context.gate.refuse(
                                name, participant.plan().getSink(name).refusal())));
    }
}
