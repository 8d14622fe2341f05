package camelkit.process;

import camelkit.core.CamelInternals;
import camelkit.core.StepTracer;
import camelkit.endpoint.SchemeFamily;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Expression;
import org.apache.camel.NamedNode;
import org.apache.camel.Processor;
import org.apache.camel.WrappedFile;
import org.apache.camel.model.AggregateDefinition;
import org.apache.camel.model.ToDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.apache.camel.processor.Splitter;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.spi.InterceptStrategy;
import org.apache.camel.support.ExpressionAdapter;
import org.apache.camel.support.ObjectHelper;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.apache.camel.util.IOHelper;

/**
 * Lets a large file pass in seconds. A streaming splitter still reads every part, but routes only the first parts and
 * the last. A splitter that does not stream is left as it is.
 */
final class SplitSampler implements InterceptStrategy {
    private static final int FIRST_PART_COUNT = 20;
    private static final int MEGABYTE = 1 << 20;

    /**
     * The size that the aggregate of {@code step} would reach if every part were routed.
     *
     * @param spansFile whether the aggregate is known to stay open until the last part
     */
    record AggregateGrowth(String step, long megabytes, boolean spansFile) {
        /** The application needs the other half of the heap, and a copy of the aggregate to send it. */
        boolean exhaustsHeap() {
            return spansFile && megabytes > ApplicationProcess.SMALL_HEAP_MEGABYTES / 2;
        }
    }

    private final Consumer<String> addEvent;
    private final Set<String> startedSteps = ConcurrentHashMap.newKeySet();
    private final AtomicLong partCount = new AtomicLong();
    private final List<AggregationMonitor> monitors = new CopyOnWriteArrayList<>();
    private volatile boolean hasSplitter;
    private volatile boolean hasEndedSplit;
    private volatile Exception splitFailure;

    SplitSampler(Consumer<String> addEvent) {
        this.addEvent = addEvent;
    }

    boolean hasSplitter() {
        return hasSplitter;
    }

    /** Returns why no splitter has read the whole file, if that is so. */
    Optional<String> findUnprovenReason() {
        if (!hasEndedSplit) {
            return Optional.of("the file did not reach a split: the source or an earlier step rejected it");
        }
        return splitFailure != null && partCount.get() <= FIRST_PART_COUNT
                ? Optional.of("the split rejected the example's repeated records with " + splitFailure)
                : Optional.empty();
    }

    /** Returns the aggregate that grows with the number of parts, or the worst of several. */
    Optional<AggregateGrowth> findAggregateGrowth() {
        double partRatio = partCount.get() / (FIRST_PART_COUNT + 1.0);
        return monitors.stream()
                .map(monitor -> new AggregateGrowth(
                        monitor.step, monitor.extrapolateBytes(partRatio) / MEGABYTE, monitor.spansFile))
                .filter(growth -> growth.megabytes() > 0)
                .max(Comparator.comparing(AggregateGrowth::exhaustsHeap).thenComparing(AggregateGrowth::megabytes));
    }

    /** Returns a monitor if {@code processor} aggregates with no limit on the number of parts, or else null. */
    private static AggregationMonitor createMonitor(String step, NamedNode node, Processor processor) {
        if (processor instanceof AggregateProcessor aggregator && node instanceof AggregateDefinition definition) {
            return AggregationMonitor.forAggregator(step, definition, aggregator)
                    .orElse(null);
        }
        return processor instanceof Splitter splitter && splitter.getAggregationStrategy() != null
                ? new AggregationMonitor(step, true)
                : null;
    }

    @Override
    public Processor wrapProcessorInInterceptors(
            CamelContext camelContext, NamedNode node, Processor target, Processor inner) {
        Processor stepProcessor = inner == null ? target : inner;
        Splitter splitter = stepProcessor instanceof Splitter found ? found : null;
        if (splitter != null) {
            hasSplitter = true;
            if (splitter.isStreaming()) {
                CamelInternals.replaceExpression(splitter, expression -> sampleParts(splitter, expression));
            }
        }
        String step = StepTracer.formatStepLabel(node);
        AggregationMonitor monitor = createMonitor(step, node, stepProcessor);
        if (monitor != null) {
            monitors.add(monitor);
        }
        return new DelegateAsyncProcessor(target) {
            @Override
            public boolean process(Exchange exchange, AsyncCallback callback) {
                if (startedSteps.add(step)) {
                    addEvent.accept("The step " + step + " starts");
                }
                // The harness would load the file to record it, which the application does not do.
                if (isExternalSend(node) && exchange.getMessage().getBody() instanceof WrappedFile) {
                    callback.done(true);
                    return true;
                }
                boolean isOutermostSplit = splitter != null && exchange.getProperty(Exchange.SPLIT_INDEX) == null;
                if (isOutermostSplit && monitor != null) {
                    monitor.watchSplit(splitter, exchange);
                }
                return processor.process(exchange, isSynchronous -> {
                    if (isOutermostSplit) {
                        endSplit(exchange);
                    } else if (monitor != null && stepProcessor instanceof AggregateProcessor aggregator) {
                        monitor.sampleBatches(aggregator, exchange);
                    }
                    callback.done(isSynchronous);
                });
            }
        };
    }

    private static boolean isExternalSend(NamedNode node) {
        String uri = node instanceof ToDefinition send
                ? send.getEndpointUri()
                : node instanceof ToDynamicDefinition send ? send.getUri() : null;
        return uri != null && !SchemeFamily.IN_PROCESS.contains(uri.split(":")[0]);
    }

    /** Ends the route after a failure, such as a duplicate key, so that the whole file goes to no dead letter. */
    private void endSplit(Exchange exchange) {
        hasEndedSplit = true;
        if (exchange.getException() != null) {
            splitFailure = exchange.getException();
            exchange.setException(null);
            exchange.setRouteStop(true);
        }
    }

    private Expression sampleParts(Splitter splitter, Expression expression) {
        String delimiter = CamelInternals.getDelimiter(splitter);
        return new ExpressionAdapter() {
            @Override
            public void init(CamelContext camelContext) {
                expression.init(camelContext);
            }

            @Override
            public Object evaluate(Exchange exchange) {
                Object value = expression.evaluate(exchange, Object.class);
                return value == null || List.of("single", "false").contains(delimiter.toLowerCase())
                        ? value
                        : new SampledParts(value, ObjectHelper.createIterator(value, delimiter));
            }

            @Override
            public String toString() {
                return Objects.toString(expression);
            }
        };
    }

    private final class SampledParts implements Iterator<Object>, Closeable {
        private final Object source;
        private final Iterator<?> parts;
        private long readCount;

        SampledParts(Object source, Iterator<?> parts) {
            this.source = source;
            this.parts = parts;
        }

        @Override
        public boolean hasNext() {
            return parts.hasNext();
        }

        @Override
        public Object next() {
            Object part = parts.next();
            if (++readCount > FIRST_PART_COUNT) {
                for (; parts.hasNext(); readCount++) {
                    part = parts.next();
                }
                if (partCount.getAndAccumulate(readCount, Math::max) < readCount) {
                    addEvent.accept("The splitter has read " + readCount + " parts; the test routes the first "
                            + FIRST_PART_COUNT + " and the last");
                }
            }
            return part;
        }

        @Override
        public void close() throws IOException {
            IOHelper.closeIterator(source);
        }
    }
}
