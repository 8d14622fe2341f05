package camelkit.endpoint;

import camelkit.core.ExampleContext;
import camelkit.core.ExchangeVariables;
import camelkit.core.MessageSnapshot;
import camelkit.core.ReflectionUtils;
import camelkit.core.RouteFileSelector;
import camelkit.core.VariableTracker;
import camelkit.spi.ServiceFixture;
import camelkit.time.VirtualClock;
import com.eclipsesource.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePattern;
import org.apache.camel.Route;
import org.apache.camel.WrappedFile;
import org.apache.camel.spi.InterceptSendToEndpoint;
import org.apache.camel.support.AsyncProcessorConverterHelper;
import org.apache.camel.support.RoutePolicySupport;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.SynchronizationAdapter;

/** Sends input to the flow's source, fires timers and polls, and records the source's reply or failure. */
public final class SourceDriver extends RoutePolicySupport {
    /** The exchange property that keeps a recursive call of the flow from setting the given variables again. */
    private static final String HAS_VARIABLES_PROPERTY = "CamelKitHasGivenVariables";

    /** The reply to the last input message, or null. */
    private volatile MessageSnapshot reply;
    /** The variables of the last input message, or null. */
    private volatile JsonObject inputVariables;
    /** The state in which the exchange of the last input message ended, if the example expects variables there. */
    private volatile MessageSnapshot finalState;

    private final ExampleContext context;
    private final Map<String, Queue<CompletableFuture<Boolean>>> completionsByRoute = new ConcurrentHashMap<>();
    private final AtomicLong timerFireCount = new AtomicLong();
    private volatile int startCount;

    public SourceDriver(ExampleContext context) {
        this.context = context;
    }

    public MessageSnapshot getReply() {
        return reply;
    }

    /** Returns the reply with the exchange's final variables. If the source sent none, returns the final state. */
    public Optional<MessageSnapshot> findReply() {
        if (reply != null && finalState != null) {
            reply.variables = finalState.variables;
        }
        return Optional.ofNullable(reply == null ? finalState : reply);
    }

    public void setReply(MessageSnapshot reply) {
        this.reply = reply;
    }

    /** Returns whether {@code address} matches the source that the design declares. */
    public boolean isDeclared(EndpointUri address) {
        return !context.getSetting("source").isEmpty()
                && context.getDeclaredUri("source").matchesUri(address);
    }

    /** Returns a route that consumes from {@code address}, preferring the flow under test. */
    public Optional<Route> findConsumerRoute(EndpointUri address) {
        return context.getCamelContext().getRoutes().stream()
                .filter(route -> address.matchesUri(getSourceUri(route)))
                .max(Comparator.comparing((Route route) -> route.getId().equals(context.getSetting("flow")))
                        .thenComparing(route ->
                                !context.getSetting("calls." + route.getId()).isEmpty())
                        .thenComparing(route -> address.computeMatchScore(getSourceUri(route))));
    }

    /** Returns the id of the tested or called flow whose route is {@code route}, which may have another id. */
    Optional<String> findFlowId(Route route) {
        if (isConsumerOf("source", route)) {
            return Optional.of(context.getSetting("flow"));
        }
        return context.getSettings("calls.").keySet().stream()
                .filter(flow -> isConsumerOf("calls." + flow, route))
                .findFirst();
    }

    private boolean isConsumerOf(String setting, Route route) {
        return !context.getSetting(setting).isEmpty()
                && context.getDeclaredUri(setting).matchesUri(getSourceUri(route))
                && findConsumerRoute(context.getDeclaredUri(setting)).orElse(null) == route;
    }

    public static Endpoint getSourceEndpoint(Route route) {
        return route.getEndpoint() instanceof InterceptSendToEndpoint wrapper
                ? wrapper.getOriginalEndpoint()
                : route.getEndpoint();
    }

    public static EndpointUri getSourceUri(Route route) {
        return EndpointUri.of(route.getEndpoint());
    }

    public void sendInput(MessageSnapshot input) throws Exception {
        reply = null;
        finalState = null;
        inputVariables = input.variables;
        if (isCalledOverHttp()) {
            context.fixtures.forEach(fixture -> fixture.sendRequest(input));
            return;
        }
        EndpointUri source = context.getDeclaredUri("source");
        Route route = findConsumerRoute(source)
                .orElseThrow(() ->
                        new IllegalStateException("No route consumes from " + source + "; the routes consume from "
                                + context.getCamelContext().getRoutes().stream()
                                        .map(SourceDriver::getSourceUri)
                                        .toList()));
        if (!context.getCamelContext()
                .getRouteController()
                .getRouteStatus(route.getId())
                .isStarted()) {
            throw new IllegalStateException("The route " + route.getId() + " is not running");
        }
        if (input.hasObjectBody()) {
            input.getBody(); // so that a body that does not fit its class is not taken for a failure of the route
        }
        sendToRoute(route, input, true);
    }

    /** Returns whether input is sent as HTTP requests. A direct source needs a REST definition in front of it. */
    private boolean isCalledOverHttp() {
        return context.getSetting("transport").equals("http")
                && (!context.getDeclaredUri("source").scheme().equals("direct")
                        || context.getCamelContext().getRoutes().stream().anyMatch(SourceDriver::servesHttp));
    }

    public static boolean servesHttp(Route route) {
        String scheme = getSourceUri(route).scheme();
        return scheme.startsWith("rest") || SchemeFamily.HTTP_SERVER.contains(scheme);
    }

    /**
     * Sends {@code snapshot} to the called flow whose source is {@code target}. Returns whether there is such a flow.
     */
    boolean forwardMessage(EndpointUri target, MessageSnapshot snapshot) throws Exception {
        Optional<Route> route = findCalledRoute(target);
        if (route.isPresent()) {
            MessageSnapshot copy = new MessageSnapshot();
            copy.headers.putAll(snapshot.headers);
            copy.metadata.putAll(snapshot.metadata);
            copy.bytes = snapshot.bytes;
            copy.bodyType = snapshot.isText() ? "text" : "binary";
            sendToRoute(route.get(), copy, false);
        }
        return route.isPresent();
    }

    /** Returns the route of the called flow whose source matches {@code target}. */
    public Optional<Route> findCalledRoute(EndpointUri target) {
        return context.getSettings("calls.").keySet().stream()
                .map(flow -> context.getDeclaredUri("calls." + flow))
                .filter(source -> source.matchesUri(target))
                .findFirst()
                .flatMap(this::findConsumerRoute);
    }

    private void sendToRoute(Route route, MessageSnapshot input, boolean expectsReply) throws Exception {
        Optional<ServiceFixture> fixture = context.endpoints.findFixture(getSourceUri(route));
        if (fixture.isPresent()) {
            fixture.get().sendInput(route, input);
        } else {
            context.idleMonitor.submitTask(
                    () -> context.idleMonitor.trackTask(processInput(route, input, expectsReply)));
        }
    }

    /** Redelivers the inputs that failed, and returns whether there are any. */
    public boolean resumeDelivery() {
        return context.fixtures.collectResults(ServiceFixture::resumeDelivery).contains(true);
    }

    public int countBlockedRecords() {
        return context.fixtures.collectResults(ServiceFixture::countBlockedInputs).stream()
                .reduce(0, Integer::sum);
    }

    public Optional<String> findMissingCommit() {
        return context.fixtures.collectResults(ServiceFixture::findMissingAcknowledgement).stream()
                .flatMap(Optional::stream)
                .findFirst();
    }

    private CompletableFuture<Exchange> processInput(Route route, MessageSnapshot input, boolean expectsReply) {
        MessageConverter converter = getSourceEndpoint(route) instanceof StubEndpoint stub
                ? stub.converter
                : new MessageConverter(route.getEndpoint(), getSourceUri(route));
        Exchange exchange = route.getConsumer().createExchange(true);
        exchange.setPattern(
                expectsReply && context.getSetting("pattern").equals("InOut")
                        ? ExchangePattern.InOut
                        : ExchangePattern.InOnly);
        converter.toCamelMessage(input, exchange.getMessage());
        if (getSourceUri(route).scheme().equals("timer")) {
            addTimerMetadata(route, exchange);
        }
        if (expectsReply) {
            exchange.getExchangeExtension().addOnCompletion(new FileBodyLoader());
        }
        return AsyncProcessorConverterHelper.convert(route.getConsumer().getProcessor())
                .processAsync(exchange)
                .thenApply(completed -> {
                    if (expectsReply) {
                        reply = MessageSnapshot.fromCamelMessage(completed.getMessage())
                                .withMetadata("status", completed.getMessage().getHeader(Exchange.HTTP_RESPONSE_CODE));
                    }
                    return completed;
                });
    }

    /** Loads a file body before the completion of a {@code pollEnrich} deletes or moves the file. */
    private static final class FileBodyLoader extends SynchronizationAdapter {
        @Override
        public void onDone(Exchange exchange) {
            if (exchange.getMessage().getBody() instanceof WrappedFile) {
                exchange.getMessage().setBody(exchange.getMessage().getBody(byte[].class));
            }
        }

        @Override
        public int getOrder() {
            return HIGHEST;
        }

        @Override
        public boolean allowHandover() {
            return false;
        }
    }

    private void addTimerMetadata(Route route, Exchange exchange) {
        long count = timerFireCount.incrementAndGet();
        if (Boolean.TRUE.equals(ReflectionUtils.getIfPresent(
                ((StubEndpoint) getSourceEndpoint(route)).realEndpoint, "isIncludeMetadata"))) {
            Date now = new Date();
            exchange.setProperty(Exchange.TIMER_COUNTER, count);
            exchange.setProperty(Exchange.TIMER_NAME, getSourceUri(route).path());
            exchange.setProperty(Exchange.TIMER_FIRED_TIME, now);
            exchange.getMessage().setHeader(Exchange.TIMER_FIRED_TIME, now);
        }
    }

    /** Runs one poll of the real consumer of {@code route}, whose scheduler is never started. */
    public void pollOnce(Route route) {
        context.idleMonitor.submitTask(Executors.callable((Runnable) route.getConsumer()));
    }

    /** Fires the timer or scheduler of {@code route} once, outside its schedule. */
    public void fireTimer(Route route) {
        context.idleMonitor.submitTask(Executors.callable(() -> processTimerEvent(route)));
    }

    private void processTimerEvent(Route route) {
        context.idleMonitor.trackTask(processInput(route, new MessageSnapshot(), false));
    }

    /**
     * Schedules the timers and polls of the test's flows, and of the generated files at {@code routeLocations}, on the
     * virtual clock. Those of other routes never fire.
     */
    public void onStarted(List<String> routeLocations) {
        startCount++;
        timerFireCount.set(0);
        for (Route route : context.getCamelContext().getRoutes()) {
            if (!routeLocations.contains(RouteFileSelector.getLocation(route))
                    && findFlowId(route).isEmpty()) {
                continue;
            }
            String scheme = getSourceUri(route).scheme();
            if (route.getConsumer() instanceof ScheduledPollConsumer consumer) {
                long unitMillis = consumer.getTimeUnit().toMillis(1);
                schedulePeriodic(
                        consumer,
                        consumer.getInitialDelay() * unitMillis,
                        consumer.getDelay() * unitMillis,
                        consumer.getRepeatCount());
            } else if (getSourceEndpoint(route) instanceof StubEndpoint stub && scheme.matches("timer|scheduler")) {
                boolean isTimer = scheme.equals("timer");
                schedulePeriodic(
                        () -> processTimerEvent(route),
                        getLongOption(stub.realEndpoint, isTimer ? "getDelay" : "getInitialDelay"),
                        getLongOption(stub.realEndpoint, isTimer ? "getPeriod" : "getDelay"),
                        getLongOption(stub.realEndpoint, "getRepeatCount"));
            }
        }
    }

    private static long getLongOption(Object endpoint, String getter) {
        return ((Number) ReflectionUtils.invoke(endpoint, getter)).longValue();
    }

    private void schedulePeriodic(Runnable action, long initialDelayMillis, long periodMillis, long maxCount) {
        AtomicLong count = new AtomicLong();
        int scheduledStart = startCount;
        Runnable limitedAction = () -> {
            if (scheduledStart == startCount && (maxCount <= 0 || count.incrementAndGet() <= maxCount)) {
                action.run();
            }
        };
        context.idleMonitor.clock.schedule(
                VirtualClock.TaskKind.SOURCE,
                Executors.callable(limitedAction),
                initialDelayMillis,
                Math.max(0, periodMillis),
                context.idleMonitor.executor);
    }

    /** Returns a future that completes when {@code route} has processed one more message, with true if that failed. */
    public CompletableFuture<Boolean> getNextCompletion(Route route) {
        CompletableFuture<Boolean> completion = new CompletableFuture<>();
        Queue<CompletableFuture<Boolean>> completions =
                completionsByRoute.computeIfAbsent(route.getId(), id -> new ConcurrentLinkedQueue<>());
        completions.removeIf(CompletableFuture::isDone);
        completions.add(completion);
        return completion;
    }

    @Override
    public void onInit(Route route) {
        context.endpoints.requireIntercepted(getSourceEndpoint(route));
    }

    /** Sets the given variables here, since no transport carries them. */
    @Override
    public void onExchangeBegin(Route route, Exchange exchange) {
        if (context.isClosed() || context.getSetting("variables").isEmpty()) {
            return;
        }
        exchange.getMessage().removeHeader(VariableTracker.CALL_HEADER);
        if (Objects.equals(route.getId(), exchange.getFromRouteId())
                && isUnderTest(route)
                && exchange.getProperty(HAS_VARIABLES_PROPERTY) == null) {
            exchange.setProperty(HAS_VARIABLES_PROPERTY, true);
            ExchangeVariables.setVariables(exchange, inputVariables);
        }
    }

    @Override
    public void onExchangeDone(Route route, Exchange exchange) {
        context.idleMonitor.threadPools.activityCount.incrementAndGet();
        if (context.isClosed() || !Objects.equals(route.getId(), exchange.getFromRouteId())) {
            return;
        }
        if (context.getSetting("variables").equals("reply") && isUnderTest(route)) {
            finalState = captureFinalState(exchange);
        }
        Exception failure = exchange.getException();
        if (failure != null && isUnderTest(route)) {
            context.tracer.recordFailure("", failure);
            MessageSnapshot error = new MessageSnapshot();
            error.bytes = failure.toString().getBytes(StandardCharsets.UTF_8);
            error.failure = failure;
            context.sinks.getSink(SinkRegistry.ERROR).recordMessage(error);
        }
        Optional.ofNullable(completionsByRoute.get(route.getId()))
                .map(Queue::poll)
                .ifPresent(completion -> completion.complete(failure != null));
    }

    /** The body of a reply is not read, since it may be a stream that the source has yet to send. */
    private MessageSnapshot captureFinalState(Exchange exchange) {
        if (!isCalledOverHttp() && !exchange.getPattern().isOutCapable()) {
            return MessageSnapshot.fromCamelMessage(exchange.getMessage());
        }
        MessageSnapshot state = new MessageSnapshot();
        state.variables = ExchangeVariables.copyVariables(exchange);
        return state;
    }

    private boolean isUnderTest(Route route) {
        return isCalledOverHttp() ? servesHttp(route) : isDeclared(getSourceUri(route));
    }
}
