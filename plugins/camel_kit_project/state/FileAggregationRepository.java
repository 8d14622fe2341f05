package com.example.state;

import java.io.File;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelContextAware;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.processor.aggregate.AggregateProcessor;
import org.apache.camel.spi.RecoverableAggregationRepository;
import org.apache.camel.support.service.ServiceSupport;

/**
 * Stores an aggregator's batches in a directory, one file each, so that a crash loses no acknowledged message. A
 * complete batch stays there until it is delivered, and Camel sends it again if the delivery fails.
 *
 * <p>Only one process may use the directory. Headers and properties that {@link BatchSerializer} rejects are not
 * restored.
 */
public class FileAggregationRepository extends ServiceSupport
        implements RecoverableAggregationRepository, CamelContextAware {
    private static final String SUFFIX = ".batch";

    private final Map<String, OpenBatch> openBatchesByKey = new LinkedHashMap<>();
    private final Map<String, Path> completeFilesByExchangeId = new LinkedHashMap<>();
    private CamelContext camelContext;
    private File fileStore;
    private long recoveryInterval = 5000;
    private boolean useRecovery = true;
    private String deadLetterUri;
    private int maximumRedeliveries;

    private record OpenBatch(Exchange exchange, Path file) {}

    /** The content of a file. {@code key} is null once the batch is complete. */
    private record StoredBatch(String key, Exchange exchange) implements Serializable {}

    @Override
    public synchronized Exchange add(CamelContext context, String key, Exchange exchange) {
        OpenBatch previous = openBatchesByKey.get(key);
        Path file = previous == null ? createFilePath() : previous.file;
        writeBatch(file, key, exchange);
        openBatchesByKey.put(key, new OpenBatch(exchange, file));
        return previous == null ? null : previous.exchange;
    }

    @Override
    public synchronized Exchange get(CamelContext context, String key) {
        OpenBatch batch = openBatchesByKey.get(key);
        return batch == null ? null : batch.exchange;
    }

    @Override
    public synchronized void remove(CamelContext context, String key, Exchange exchange) {
        OpenBatch batch = openBatchesByKey.get(key);
        if (batch == null) {
            return;
        }
        if (exchange.getProperty(Exchange.AGGREGATED_COMPLETED_BY) == null) {
            // The strategy replaced this exchange with the incoming one, so Camel never confirms this id.
            deleteFile(batch.file);
        } else {
            writeBatch(batch.file, null, exchange);
            completeFilesByExchangeId.put(exchange.getExchangeId(), batch.file);
        }
        openBatchesByKey.remove(key);
    }

    @Override
    public synchronized void confirm(CamelContext context, String exchangeId) {
        Path file = completeFilesByExchangeId.remove(exchangeId);
        if (file != null) {
            deleteFile(file);
        }
    }

    @Override
    public synchronized Set<String> getKeys() {
        return new LinkedHashSet<>(openBatchesByKey.keySet());
    }

    @Override
    public synchronized Set<String> scan(CamelContext context) {
        return new LinkedHashSet<>(completeFilesByExchangeId.keySet());
    }

    @Override
    public synchronized Exchange recover(CamelContext context, String exchangeId) {
        Path file = completeFilesByExchangeId.get(exchangeId);
        return file == null ? null : readBatch(file).exchange;
    }

    @Override
    protected synchronized void doStart() throws Exception {
        camelContext.addStartupListener(
                (context, isStarted) -> context.getRoutes().forEach(this::wrapStrategies));
        openBatchesByKey.clear();
        completeFilesByExchangeId.clear();
        try (var files = Files.newDirectoryStream(Files.createDirectories(fileStore.toPath()), "*" + SUFFIX)) {
            for (Path file : files) {
                StoredBatch batch = readBatch(file);
                if (batch.key == null) {
                    completeFilesByExchangeId.put(batch.exchange.getExchangeId(), file);
                } else {
                    openBatchesByKey.put(batch.key, new OpenBatch(batch.exchange, file));
                }
            }
        }
    }

    /** Makes each aggregator of {@code route} that uses this repository store every batch that it completes. */
    private void wrapStrategies(Route route) {
        for (var processor : route.filter("*")) {
            if (processor instanceof AggregateProcessor aggregator
                    && aggregator.getAggregationRepository() == this
                    && !(aggregator.getAggregationStrategy() instanceof StoringStrategy)) {
                aggregator.setAggregationStrategy(new StoringStrategy(aggregator.getAggregationStrategy(), this));
            }
        }
    }

    private synchronized void storeCompleteBatch(Exchange exchange) {
        if (!completeFilesByExchangeId.containsKey(exchange.getExchangeId())) {
            Path file = createFilePath();
            writeBatch(file, null, exchange);
            completeFilesByExchangeId.put(exchange.getExchangeId(), file);
        }
    }

    /**
     * Camel does not pass a batch that completes on its first message to the repository. It does call the strategy's
     * {@code onCompletion}, before the source acknowledges that message.
     */
    private record StoringStrategy(AggregationStrategy delegate, FileAggregationRepository repository)
            implements AggregationStrategy {
        @Override
        public void onCompletion(Exchange exchange) {
            repository.storeCompleteBatch(exchange);
            delegate.onCompletion(exchange);
        }

        @Override
        public Exchange aggregate(Exchange oldExchange, Exchange newExchange) {
            return delegate.aggregate(oldExchange, newExchange);
        }

        @Override
        public boolean canPreComplete() {
            return delegate.canPreComplete();
        }

        @Override
        public boolean preComplete(Exchange oldExchange, Exchange newExchange) {
            return delegate.preComplete(oldExchange, newExchange);
        }

        @Override
        public void timeout(Exchange exchange, int index, int total, long timeout) {
            delegate.timeout(exchange, index, total, timeout);
        }
    }

    private Path createFilePath() {
        return fileStore.toPath().resolve(UUID.randomUUID() + SUFFIX);
    }

    private void writeBatch(Path file, String key, Exchange exchange) {
        try {
            byte[] content = new BatchSerializer(camelContext).serialize(new StoredBatch(key, exchange));
            Path temporaryFile = file.resolveSibling(file.getFileName() + ".tmp");
            Files.deleteIfExists(temporaryFile);
            Files.write(temporaryFile, content, StandardOpenOption.CREATE_NEW, StandardOpenOption.DSYNC);
            Files.move(temporaryFile, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (NotSerializableException e) {
            throw new RuntimeCamelException("Cannot store the batch: " + e.getMessage()
                    + ". Convert the body to a String before the aggregate step, or make the field transient");
        } catch (IOException e) {
            throw new RuntimeCamelException("Cannot store the batch in " + file + ": " + e, e);
        }
    }

    private StoredBatch readBatch(Path file) {
        try {
            return (StoredBatch) new BatchSerializer(camelContext).deserialize(Files.readAllBytes(file));
        } catch (IOException | ClassNotFoundException e) {
            throw new RuntimeCamelException("Cannot read the batch in " + file + ": " + e, e);
        }
    }

    private static void deleteFile(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            throw new RuntimeCamelException(e);
        }
    }

    public File getFileStore() {
        return fileStore;
    }

    /** Sets the directory of the batches. */
    public void setFileStore(File fileStore) {
        this.fileStore = fileStore;
    }

    @Override
    public CamelContext getCamelContext() {
        return camelContext;
    }

    @Override
    public void setCamelContext(CamelContext camelContext) {
        this.camelContext = camelContext;
    }

    @Override
    public void setRecoveryInterval(long interval, TimeUnit timeUnit) {
        recoveryInterval = timeUnit.toMillis(interval);
    }

    @Override
    public void setRecoveryInterval(long interval) {
        recoveryInterval = interval;
    }

    @Override
    public long getRecoveryInterval() {
        return recoveryInterval;
    }

    @Override
    public void setUseRecovery(boolean useRecovery) {
        this.useRecovery = useRecovery;
    }

    @Override
    public boolean isUseRecovery() {
        return useRecovery;
    }

    @Override
    public void setDeadLetterUri(String deadLetterUri) {
        this.deadLetterUri = deadLetterUri;
    }

    @Override
    public String getDeadLetterUri() {
        return deadLetterUri;
    }

    @Override
    public void setMaximumRedeliveries(int maximumRedeliveries) {
        this.maximumRedeliveries = maximumRedeliveries;
    }

    @Override
    public int getMaximumRedeliveries() {
        return maximumRedeliveries;
    }
}
