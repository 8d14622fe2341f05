package camelkit.core;

import java.time.Clock;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.camel.CamelContext;
import org.apache.camel.Expression;
import org.apache.camel.Processor;
import org.apache.camel.StartupListener;
import org.apache.camel.TimeoutMap;
import org.apache.camel.processor.Resequencer;
import org.apache.camel.processor.Splitter;
import org.apache.camel.processor.StreamResequencer;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.spi.Language;
import org.apache.camel.support.TimeoutMapEntry;
import org.apache.camel.support.service.BaseService;

/**
 * All access to Camel's private state. Camel has no API to replace its clock or to skip an endpoint's start. Each
 * method throws if the member that it needs is missing, so check this class first after a Camel upgrade.
 */
public final class CamelInternals {
    private CamelInternals() {}

    /** Initialises {@code service} and sets its status to started, so that Camel never starts it. */
    public static void markStarted(BaseService service) {
        service.init();
        ReflectionUtils.writePrivateField(service, "status", ReflectionUtils.readPrivateField(service, "STARTED"));
    }

    /** Makes {@code listener} the last one of {@code camelContext}. The public method would call it at once. */
    public static void appendStartupListener(CamelContext camelContext, StartupListener listener) {
        @SuppressWarnings("unchecked")
        Collection<StartupListener> listeners =
                (Collection<StartupListener>) ReflectionUtils.readPrivateField(camelContext, "startupListeners");
        listeners.add(listener);
    }

    /** Makes {@code camelContext} resolve {@code name} to {@code language}, also if it has resolved that name before. */
    @SuppressWarnings("unchecked")
    public static void replaceLanguage(CamelContext camelContext, String name, Language language) {
        ((Map<String, Language>) ReflectionUtils.readPrivateField(camelContext, "languages")).put(name, language);
    }

    /** Lets the stopped Camel Main {@code main} be collected, although the JVM retains its shutdown hook. */
    public static void detachShutdownHook(Object main) {
        Object strategy = ReflectionUtils.invoke(main, "getShutdownStrategy");
        if (strategy.getClass().getSimpleName().equals("DefaultMainShutdownStrategy")) {
            ReflectionUtils.invoke(strategy, "shutdown");
            ReflectionUtils.writePrivateField(strategy, "main", null);
        }
    }

    /** Returns the thread on which a batch or stream {@code resequencer} sends, once it has started. */
    public static Optional<Thread> findDeliveryThread(Processor resequencer) {
        String field = resequencer instanceof Resequencer ? "sender" : "delivery";
        return ReflectionUtils.readPrivateField(resequencer, field) instanceof Thread thread
                ? Optional.of(thread)
                : Optional.empty();
    }

    /** Returns the number of messages that a batch or stream {@code resequencer} has not sent yet. */
    public static int countBufferedMessages(Processor resequencer) {
        if (resequencer instanceof StreamResequencer) {
            return (Integer) ReflectionUtils.invoke(ReflectionUtils.readPrivateField(resequencer, "engine"), "size");
        }
        Object sender = ReflectionUtils.readPrivateField(resequencer, "sender");
        return sender == null ? 0 : getCollectionSize(sender, "queue") + getCollectionSize(resequencer, "collection");
    }

    private static int getCollectionSize(Object owner, String field) {
        return ((Collection<?>) ReflectionUtils.readPrivateField(owner, field)).size();
    }

    /** Replaces the expression of {@code splitter} with what {@code wrap} returns for it. */
    public static void replaceExpression(Splitter splitter, UnaryOperator<Expression> wrap) {
        ReflectionUtils.writePrivateField(splitter, "expression", wrap.apply(splitter.getExpression()));
    }

    public static String getDelimiter(Splitter splitter) {
        return (String) ReflectionUtils.readPrivateField(splitter, "delimiter");
    }

    /** Returns the completion timeouts of {@code aggregator}, or null if it has no completion timeout. */
    public static TimeoutMap<?, ?> getTimeoutMap(AggregateProcessor aggregator) {
        return (TimeoutMap<?, ?>) ReflectionUtils.readPrivateField(aggregator, "timeoutMap");
    }

    /** Returns the live entries of {@code timeouts}, by key. */
    @SuppressWarnings("unchecked")
    public static Map<Object, TimeoutMapEntry<?, ?>> getEntries(TimeoutMap<?, ?> timeouts) {
        return (Map<Object, TimeoutMapEntry<?, ?>>) ReflectionUtils.readPrivateField(timeouts, "map");
    }

    /** Makes the Resilience4j circuit {@code breaker} of a Camel processor read the time only from {@code clock}. */
    public static void replaceBreakerClock(Object breaker, Clock clock) {
        Function<Clock, Long> timestampFunction = Clock::millis;
        ReflectionUtils.writePrivateField(breaker, "clock", clock);
        ReflectionUtils.writePrivateField(breaker, "currentTimestampFunction", timestampFunction);
        ReflectionUtils.writePrivateField(breaker, "timestampUnit", TimeUnit.MILLISECONDS);
        // The automatic transition uses the system clock. Without it, the next call makes the same transition.
        Object config = ReflectionUtils.invoke(breaker, "getCircuitBreakerConfig");
        ReflectionUtils.writePrivateField(config, "automaticTransitionFromOpenToHalfOpenEnabled", false);
    }

    /** Returns the time limiter of the circuit breaker {@code processor}, or null if it has no timeout. */
    public static Object getTimeLimiter(Processor processor) {
        return ReflectionUtils.readPrivateField(processor, "timeLimiter");
    }

    public static void setTimeLimiter(Processor processor, Object timeLimiter) {
        ReflectionUtils.writePrivateField(processor, "timeLimiter", timeLimiter);
    }

    /** Returns the factory inside the credentials {@code adapter} that a JMS component with a user name creates. */
    public static Object getAdaptedConnectionFactory(Object adapter) {
        return ReflectionUtils.readPrivateField(adapter, "targetConnectionFactory");
    }

    /** Evicts the expired entries of {@code timeouts} on the calling thread. */
    public static void purgeExpiredEntries(TimeoutMap<?, ?> timeouts) {
        ReflectionUtils.invoke(timeouts, "purge");
    }
}
