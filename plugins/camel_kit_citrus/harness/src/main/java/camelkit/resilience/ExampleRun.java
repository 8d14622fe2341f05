package camelkit.resilience;

import camelkit.core.ExampleContext;
import camelkit.core.MessageSnapshot;
import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SinkGate;
import camelkit.endpoint.SinkRegistry;
import camelkit.endpoint.SourceDriver;
import camelkit.resilience.PlannedExample.Action;
import camelkit.resilience.PlannedExample.ActionKind;
import camelkit.spi.ServiceFixture;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.camel.Route;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.util.TimeUtils;

/** One example of a scenario, on a fresh application in this JVM. */
final class ExampleRun implements AutoCloseable {
    /** An example's limit on messages leaves no room for redeliveries. */
    private static final int MESSAGE_LIMIT_FACTOR = 10;

    /** The JVM daemon restarts the timeout of its request when this system property gets a new value. */
    private static final String PROGRESS_PROPERTY = "camelkit.progress";

    private static final int MAX_UNLIMITED_RETRIES = 10;
    /** Longer than the default interval at which an aggregator recovers a failed batch. */
    private static final long RECOVERY_MILLIS = TimeUnit.MINUTES.toMillis(1);

    final ExampleContext context = new ExampleContext();
    final ScenarioPlan plan;
    final PlannedExample example;
    final Timeline timeline;

    private final Runnable onStuck;

    /** @param onStuck called if the application does not stop */
    ExampleRun(ScenarioPlan plan, PlannedExample example, Timeline timeline, Runnable onStuck) {
        this.plan = plan;
        this.example = example;
        this.timeline = timeline;
        this.onStuck = onStuck;
        System.setProperty(PROGRESS_PROPERTY, Long.toString(System.nanoTime()));
        Map<String, Object> setup = new TreeMap<>(example.setup());
        setup.computeIfPresent(
                "mostArrivals", (name, limit) -> Integer.parseInt(limit.toString()) * MESSAGE_LIMIT_FACTOR);
        context.setUp(setup);
        context.gate.setListener(timeline::add);
    }

    /** Inserts the example's rows, scripts its replies and starts the application. */
    void startApplication() {
        example.insertRows(context);
        example.addReplies(context);
        context.ensureStarted();
    }

    /** Makes a flow with unlimited retries end with an {@code IdleTimeoutException} soon after a lasting failure. */
    void limitRetries() {
        if (plan.retryCount() < 0) {
            context.tracer.setMaxRetries(MAX_UNLIMITED_RETRIES);
        }
    }

    /** Runs the whole example. */
    void performActions() {
        startApplication();
        example.given().forEach(this::performAction);
    }

    /** Performs an item of {@code given}, and returns whether a failure reached the source. */
    boolean performAction(Action action) {
        timeline.add(
                switch (action.kind()) {
                    case SOURCE -> "input: " + SinkGate.abbreviateMessage(action.message());
                    case WAIT -> action.message().getText() + " pass";
                    default -> "the application restarts";
                });
        // On its schedule, a poll would retry a failing message hundreds of times during one wait.
        if (action.kind() == ActionKind.WAIT
                && canRedeliver()
                && !listSourceFailures().isEmpty()) {
            fireTimeouts(TimeUtils.toMilliSeconds(action.message().getText()));
            return redeliverInputs();
        }
        boolean hasFailed = detectSourceFailure(() -> action.perform(context));
        if (!hasFailed && action.kind() == ActionKind.SOURCE) {
            timeline.add("the source sees no failure");
        }
        return hasFailed;
    }

    /** Returns whether the source keeps a failed message and delivers it again. A stand-in does not. */
    boolean canRedeliver() {
        return plan.hasDurableSource()
                && context.endpoints
                        .findFixture(context.getDeclaredUri("source"))
                        .isPresent();
    }

    /** Returns whether a source or an aggregator still has a failed message, and runs a step for it again. */
    boolean retriesMessage() {
        long stepCount = context.tracer.stepCount.get();
        redeliverInputs();
        fireTimeouts(RECOVERY_MILLIS);
        return context.tracer.stepCount.get() > stepCount;
    }

    /** Lets each durable source deliver what it still holds, and returns whether a failure reached the source. */
    boolean redeliverInputs() {
        timeline.add("the source delivers what it still holds");
        return detectSourceFailure(() -> {
            for (Route route : context.getCamelContext().getRoutes()) {
                EndpointUri source = EndpointUri.of(route.getEndpoint());
                boolean isUnderTest = context.sources.isDeclared(source)
                        || context.sources.findCalledRoute(source).isPresent();
                if (isUnderTest && route.getConsumer() instanceof ScheduledPollConsumer) {
                    context.sources.pollOnce(route);
                }
            }
            context.advanceClock(0);
        });
    }

    /**
     * Until {@code isDone}, redelivers and fires timeouts. If the source has seen a failure, it then does both after a
     * restart. A source that has seen none, or that skips failed inputs, would acknowledge the message together with
     * the next one.
     */
    void recoverUntil(BooleanSupplier isDone) {
        drainUntil(isDone);
        if (canRedeliver() && !listSourceFailures().isEmpty() && !skipsFailedInputs() && !isDone.getAsBoolean()) {
            performAction(new Action(ActionKind.RESTART, "", new MessageSnapshot()));
            drainUntil(isDone);
        }
    }

    /** A route that stops itself after a failure reads no next input. */
    private boolean skipsFailedInputs() {
        Route route = getSourceRoute();
        return context.getCamelContext()
                        .getRouteController()
                        .getRouteStatus(route.getId())
                        .isStarted()
                && context.endpoints
                        .findFixture(context.getDeclaredUri("source"))
                        .orElseThrow()
                        .skipsFailedInputs(route);
    }

    private void drainUntil(BooleanSupplier isDone) {
        long stepCount = -1;
        // A poll may take only one message.
        for (int round = 0; round <= example.actions().size() && !isDone.getAsBoolean(); round++) {
            if (stepCount == context.tracer.stepCount.get()) {
                return;
            }
            stepCount = context.tracer.stepCount.get();
            if (canRedeliver()) {
                redeliverInputs();
            }
            if (!isDone.getAsBoolean()) {
                fireTimeouts(sumWaitMillis() + RECOVERY_MILLIS);
            }
        }
    }

    private long sumWaitMillis() {
        return example.listActions(ActionKind.WAIT).stream()
                .mapToLong(action -> TimeUtils.toMilliSeconds(action.message().getText()))
                .sum();
    }

    private void fireTimeouts(long millis) {
        context.idleMonitor.advanceClock(context.getCamelContext(), millis, false);
        context.fixtures.forEach(ServiceFixture::onIdle);
    }

    private boolean detectSourceFailure(Runnable action) {
        int previousCount = listSourceFailures().size();
        action.run();
        List<MessageSnapshot> failures = listSourceFailures();
        if (failures.size() > previousCount) {
            timeline.add("the source sees a failure: " + SinkGate.abbreviateMessage(failures.get(failures.size() - 1)));
        }
        return failures.size() > previousCount;
    }

    private List<MessageSnapshot> listSourceFailures() {
        return context.sinks.copyMessagesBySink().getOrDefault(SinkRegistry.ERROR, List.of());
    }

    private Route getSourceRoute() {
        return context.sources
                .findConsumerRoute(context.getDeclaredUri("source"))
                .orElseThrow();
    }

    Map<String, String> getSourceOptions() {
        return EndpointUri.of(SourceDriver.getSourceEndpoint(getSourceRoute())).options();
    }

    /** Returns the number of inputs that the source or its broker has set aside. */
    int countSourceDeadLetters() {
        if (!canRedeliver()) {
            return 0;
        }
        boolean setsAside = Observation.setsFailuresAside(getSourceOptions());
        return context.fixtures.collectResults(ServiceFixture::countDeadLetters).stream()
                .reduce(setsAside ? listSourceFailures().size() : 0, Integer::sum);
    }

    /** Returns the number of messages that have passed the gate to a sink that stores them or to a dead letter. */
    int countAdmittedOutputs() {
        return plan.sinks().stream()
                .filter(sink -> sink.role() == PlannedSink.Role.OUTPUT || sink.role() == PlannedSink.Role.DEAD_LETTER)
                .mapToInt(sink -> context.gate.getAdmittedCount(sink.name()))
                .sum();
    }

    /** Returns what the sinks and tables hold now. */
    Observation observeSinks() {
        context.sinks.clearMessages(PlannedExample::isTable);
        context.idleMonitor.waitUntilIdle(context.ensureStarted(), context.timedProcessors::isResequencing);
        context.fixtures.forEach(ServiceFixture::onIdle);
        context.fixtures.forEach(ServiceFixture::recordFinalState);
        return new Observation(context.sinks.copyMessagesBySink(), countSourceDeadLetters());
    }

    DeliveryLedger createLedger() {
        return new DeliveryLedger(plan, example, observeSinks());
    }

    @Override
    public void close() {
        context.gate.open();
        if (!context.close()) {
            onStuck.run();
        }
    }
}
