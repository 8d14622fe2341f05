package camelkit.process;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.Exchange;
import org.apache.camel.model.AggregateDefinition;
import org.apache.camel.model.language.ExpressionDefinition;
import org.apache.camel.processor.Splitter;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.spi.AggregationRepository;

/** Measures the aggregate of one step after each routed part of a large file, and extrapolates its size to all parts. */
final class AggregationMonitor {
    private static final int MIN_SAMPLE_COUNT = 5;
    private static final Pattern FILE_NAME = Pattern.compile("\\$?\\{?(file:\\w+|(headers?\\.)?CamelFile\\w+)}?");
    private static final Pattern SPLIT_COMPLETE = Pattern.compile("[^|]*CamelSplitComplete[^|]*");

    final String step;
    /** Whether the aggregate is known to stay open until the last part of the file. */
    final boolean spansFile;

    private final List<Long> sampleBytes = new ArrayList<>();

    AggregationMonitor(String step, boolean spansFile) {
        this.step = step;
        this.spansFile = spansFile;
    }

    /** Returns a monitor for {@code aggregator}, unless a size or an interval completes its batches. */
    static Optional<AggregationMonitor> forAggregator(
            String step, AggregateDefinition definition, AggregateProcessor aggregator) {
        if (aggregator.getCompletionSize() > 0
                || aggregator.getCompletionSizeExpression() != null
                || aggregator.getCompletionInterval() > 0) {
            return Optional.empty();
        }
        ExpressionDefinition key = definition.getExpression();
        boolean hasOneKey = "constant".equals(key.getLanguage()) || matches(FILE_NAME, key);
        // A completion timeout measures inactivity, so it does not expire while parts arrive.
        boolean completesAfterLastPart = definition.getCompletionPredicate() == null
                ? aggregator.getCompletionTimeout() > 0
                : matches(SPLIT_COMPLETE, definition.getCompletionPredicate().getExpressionType());
        return Optional.of(new AggregationMonitor(step, hasOneKey && completesAfterLastPart));
    }

    private static boolean matches(Pattern pattern, ExpressionDefinition expression) {
        return expression != null
                && pattern.matcher(Objects.toString(expression.getExpression())).matches();
    }

    /** Makes {@code splitter} report each result of its aggregation strategy while it splits {@code exchange}. */
    void watchSplit(Splitter splitter, Exchange exchange) {
        Object strategy = Proxy.newProxyInstance(
                AggregationStrategy.class.getClassLoader(),
                new Class<?>[] {AggregationStrategy.class},
                (proxy, method, arguments) -> {
                    try {
                        Object result = method.invoke(splitter.getAggregationStrategy(), arguments);
                        if (result instanceof Exchange aggregate) {
                            addSample(aggregate);
                        }
                        return result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        exchange.setProperty(Exchange.AGGREGATION_STRATEGY, new ConcurrentHashMap<>(Map.of(splitter, strategy)));
    }

    /** Measures the open batches of {@code aggregator}, which has just taken {@code part}. */
    void sampleBatches(AggregateProcessor aggregator, Exchange part) {
        if (!part.getProperty(Exchange.SPLIT_COMPLETE, false, Boolean.class)) {
            AggregationRepository repository = aggregator.getAggregationRepository();
            addSample(repository.getKeys().stream()
                    .map(key -> repository.get(part.getContext(), key))
                    .toList());
        }
    }

    private synchronized void addSample(Object aggregate) {
        sampleBytes.add(HeapSizeEstimator.estimateBytes(aggregate));
    }

    /**
     * Returns the growth in bytes for {@code partRatio} times as many parts as were routed, or 0 if the aggregate ever
     * shrank. Only the second half of the samples counts, since a total for each key stops growing in the first.
     */
    synchronized long extrapolateBytes(double partRatio) {
        int count = sampleBytes.size();
        if (count < MIN_SAMPLE_COUNT
                || !sampleBytes.equals(sampleBytes.stream().sorted().toList())) {
            return 0;
        }
        // A single increase, such as the properties of the last part, affects only one of the two quarters.
        double bytesPerSample =
                Math.min(computeSlope(count / 2, count * 3 / 4), computeSlope(count * 3 / 4, count - 1));
        return (long) (bytesPerSample * count * partRatio);
    }

    private double computeSlope(int firstIndex, int lastIndex) {
        return (double) (sampleBytes.get(lastIndex) - sampleBytes.get(firstIndex)) / (lastIndex - firstIndex);
    }
}
