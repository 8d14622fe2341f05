package camelkit.servers;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * Leases unused topics to tests. Creating or deleting a topic makes the broker wait for the disk, so the pool does both
 * in batches, and preferably while no test runs.
 */
final class KafkaTopicPool {
    private static final int BATCH_SIZE = 6;
    private static final int IDLE_POOL_SIZE = 18;
    private static final int MAX_OBSOLETE_TOPICS = 60;
    private static final long IDLE_DELAY_MILLIS = 1000;

    private final Admin admin;
    private final Consumer<List<String>> awaitLeaders;
    private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
    private final Queue<String> unusedTopics = new ArrayDeque<>();
    private final List<String> obsoleteTopics = new ArrayList<>();
    /** For each resource id, the broker's topic by the application's name for it. */
    private final Map<String, Map<String, String>> leasesByResource = new HashMap<>();

    private Future<?> maintenance;
    private long createdCount;

    /** @param awaitLeaders returns when the given topics accept records */
    KafkaTopicPool(Admin admin, Consumer<List<String>> awaitLeaders) {
        this.admin = admin;
        this.awaitLeaders = awaitLeaders;
    }

    /** Returns the broker's topic for the topic {@code name} of the test {@code resourceId}. */
    synchronized String leaseTopic(String resourceId, String name) throws ExecutionException, InterruptedException {
        if (unusedTopics.isEmpty()) {
            createTopics(BATCH_SIZE);
        }
        return leasesByResource
                .computeIfAbsent(resourceId, id -> new HashMap<>())
                .computeIfAbsent(name, key -> unusedTopics.remove());
    }

    synchronized List<String> listNames(String resourceId) {
        return List.copyOf(leasesByResource.getOrDefault(resourceId, Map.of()).keySet());
    }

    /** Schedules the deletion of the topics of {@code resourceId}. */
    synchronized void releaseTopics(String resourceId) {
        obsoleteTopics.addAll(
                leasesByResource.getOrDefault(resourceId, Map.of()).values());
        leasesByResource.remove(resourceId);
        if (obsoleteTopics.size() > MAX_OBSOLETE_TOPICS) {
            deleteObsoleteTopics();
        }
        if (maintenance != null) {
            maintenance.cancel(false);
        }
        maintenance = scheduler.schedule(this::replaceObsoleteTopics, IDLE_DELAY_MILLIS, TimeUnit.MILLISECONDS);
    }

    private synchronized Void replaceObsoleteTopics() throws ExecutionException, InterruptedException {
        if (unusedTopics.size() < IDLE_POOL_SIZE) {
            createTopics(IDLE_POOL_SIZE - unusedTopics.size());
        }
        deleteObsoleteTopics();
        return null;
    }

    private void deleteObsoleteTopics() {
        admin.deleteTopics(List.copyOf(obsoleteTopics));
        obsoleteTopics.clear();
    }

    private void createTopics(int count) throws ExecutionException, InterruptedException {
        List<String> topics = Stream.generate(() -> "camel-kit-" + ++createdCount)
                .limit(count)
                .toList();
        admin.createTopics(topics.stream()
                        .map(topic -> new NewTopic(topic, 1, (short) 1))
                        .toList())
                .all()
                .get();
        awaitLeaders.accept(topics);
        unusedTopics.addAll(topics);
    }
}
