package camelkit.time;

import camelkit.core.CamelInternals;
import camelkit.core.ReflectionUtils;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import org.apache.camel.Exchange;
import org.apache.camel.Expression;
import org.apache.camel.Processor;
import org.apache.camel.TimeoutMap;
import org.apache.camel.processor.Delayer;
import org.apache.camel.processor.Resequencer;
import org.apache.camel.processor.StreamResequencer;
import org.apache.camel.processor.Throttler;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.support.ExpressionAdapter;
import org.apache.camel.support.TimeoutMapEntry;

/** Moves delays, aggregation timeouts and circuit breakers to the virtual clock, and reports held messages. */
public final class TimedProcessorAdapter {
    private final IdleMonitor idleMonitor;
    private final UnexpectedDelayDetector delayDetector;

    /** The aggregators and resequencers, each with the label of its step. */
    private final Map<Processor, String> stepsByProcessor = new LinkedHashMap<>();

    private final List<Processor> circuitBreakers = new ArrayList<>();

    public TimedProcessorAdapter(IdleMonitor idleMonitor, UnexpectedDelayDetector delayDetector) {
        this.idleMonitor = idleMonitor;
        this.delayDetector = delayDetector;
    }

    /** Adapts {@code processor} if it depends on time. {@code step} is its label in the trace. */
    public void adaptProcessor(Processor processor, String step) {
        if (processor instanceof Delayer delayer && delayer.getDelay() != null) {
            virtualizeDelay(delayer, step);
        } else if (processor instanceof Throttler throttler && !throttler.isRejectExecution()) {
            // As with a retry's delay, waiting for a throttle takes no time. A concurrency throttle has no period.
            ReflectionUtils.setIfPresent(throttler, 1L, "setTimePeriodMillis");
        } else if (processor instanceof AggregateProcessor
                || processor instanceof Resequencer
                || processor instanceof StreamResequencer) {
            stepsByProcessor.put(processor, step);
        } else if (CircuitBreakerAdapter.isCircuitBreaker(processor)) {
            circuitBreakers.add(processor);
        }
    }

    public void onStarted() {
        circuitBreakers.stream().distinct().forEach(new CircuitBreakerAdapter(idleMonitor)::adaptProcessor);
        for (Processor processor : stepsByProcessor.keySet()) {
            if (processor instanceof AggregateProcessor aggregator) {
                virtualizeTimeouts(aggregator);
            } else {
                CamelInternals.findDeliveryThread(processor).ifPresent(idleMonitor.threadPools.trackedThreads::add);
            }
        }
    }

    public void onStopped() {
        stepsByProcessor.clear();
        circuitBreakers.clear();
    }

    /** Returns whether a resequencer holds a message. Resequencers follow the system clock. */
    public boolean isResequencing() {
        return stepsByProcessor.keySet().stream()
                .anyMatch(processor -> !(processor instanceof AggregateProcessor) && isHoldingMessage(processor));
    }

    /** Returns the labels of the steps that hold a message. */
    public List<String> listHoldingSteps() {
        return stepsByProcessor.keySet().stream()
                .filter(TimedProcessorAdapter::isHoldingMessage)
                .map(stepsByProcessor::get)
                .toList();
    }

    private static boolean isHoldingMessage(Processor processor) {
        return processor instanceof AggregateProcessor aggregator
                ? aggregator.isStarted()
                        && !aggregator.getAggregationRepository().getKeys().isEmpty()
                : CamelInternals.countBufferedMessages(processor) > 0;
    }

    /** Makes a synchronous {@code delayer} wait on the virtual clock. An asynchronous one does so through its pool. */
    private void virtualizeDelay(Delayer delayer, String step) {
        Expression delayExpression = delayer.getDelay();
        delayer.setDelay(new ExpressionAdapter() {
            @Override
            public Object evaluate(Exchange exchange) {
                Long millis = delayExpression.evaluate(exchange, Long.class);
                delayDetector.recordDelay(step, millis == null ? 0 : millis);
                if (millis == null || delayer.isAsyncDelayed() && !exchange.isTransacted()) {
                    return millis;
                }
                idleMonitor.awaitDelay(millis);
                return 0L;
            }
        });
    }

    private void virtualizeTimeouts(AggregateProcessor aggregator) {
        TimeoutMap<?, ?> timeouts = CamelInternals.getTimeoutMap(aggregator);
        if (timeouts == null) {
            return;
        }
        Map<Object, TimeoutMapEntry<?, ?>> entries = CamelInternals.getEntries(timeouts);
        entries.values().forEach(entry -> scheduleExpiry(timeouts, entry));
        timeouts.addListener((type, key, value) -> {
            TimeoutMapEntry<?, ?> entry = entries.get(key);
            if (type == TimeoutMap.Listener.Type.Put && entry != null) {
                scheduleExpiry(timeouts, entry);
            }
        });
    }

    /** Expires {@code entry} on the virtual clock. That has no effect once a later message has replaced it. */
    private void scheduleExpiry(TimeoutMap<?, ?> timeouts, TimeoutMapEntry<?, ?> entry) {
        entry.setExpireTime(Long.MAX_VALUE);
        Runnable expiry = () -> {
            entry.setExpireTime(0);
            CamelInternals.purgeExpiredEntries(timeouts);
        };
        idleMonitor.clock.schedule(
                VirtualClock.TaskKind.TIMEOUT, Executors.callable(expiry), entry.getTimeout(), 0, idleMonitor.executor);
    }
}
