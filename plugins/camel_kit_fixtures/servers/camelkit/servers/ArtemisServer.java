package camelkit.servers;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.postoffice.QueueBinding;
import org.apache.activemq.artemis.core.postoffice.RoutingStatus;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerMessagePlugin;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.apache.activemq.artemis.core.transaction.TransactionOperationAbstract;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;

/** Apache Artemis in memory. One port serves its core protocol, AMQP and OpenWire. */
public final class ArtemisServer implements TestServer {
    private static final String DEAD_LETTER_PREFIX = "DLQ.";

    private final Map<String, Set<String>> deliveriesByAddress = new ConcurrentHashMap<>();
    private final Set<AddressLogin> logins = ConcurrentHashMap.newKeySet();
    private final AtomicInteger committingCount = new AtomicInteger();
    private ActiveMQServer broker;
    private int port;

    private record AddressLogin(String address, String user, String password) {}

    @Override
    public void start(Path dataDirectory) throws Exception {
        port = TestServer.findFreePort();
        Configuration configuration = new ConfigurationImpl()
                .setPersistenceEnabled(false)
                .setSecurityEnabled(false)
                .setJMXManagementEnabled(false)
                .setMaxDiskUsage(-1)
                .addAcceptorConfiguration(
                        "tcp", "tcp://" + LOOPBACK + ":" + port + "?multicastPrefix=topic://;supportAdvisory=false")
                .addAddressSetting(
                        "#",
                        new AddressSettings()
                                .setDeadLetterAddress(SimpleString.of("DLQ"))
                                .setAutoCreateDeadLetterResources(true)
                                .setDeadLetterQueuePrefix(SimpleString.of(DEAD_LETTER_PREFIX))
                                .setAutoDeleteQueues(false)
                                .setAutoDeleteAddresses(false));
        configuration.setBrokerInstance(dataDirectory.toFile());
        configuration.registerBrokerPlugin(new MessageObserver());
        broker = ActiveMQServers.newActiveMQServer(configuration);
        broker.start();
        if (!broker.isActive()) {
            throw new IllegalStateException("Artemis did not start on port " + port);
        }
    }

    /** Returns the {@code port}, and forgets the deliveries and logins at the addresses with {@code prefix}. */
    public JsonObject attach(JsonObject arguments) {
        String prefix = arguments.get("prefix").asString();
        deliveriesByAddress.keySet().removeIf(address -> address.startsWith(prefix));
        logins.removeIf(login -> login.address().startsWith(prefix));
        return Json.object().add("port", port);
    }

    /** Returns the {@code logins} that sent to or received from the addresses that start with {@code prefix}. */
    public JsonObject listLogins(JsonObject arguments) {
        String prefix = arguments.get("prefix").asString();
        JsonArray result = Json.array();
        logins.stream()
                .filter(login -> login.address().startsWith(prefix))
                .forEach(login ->
                        result.add(Json.object().add("user", login.user()).add("password", login.password())));
        return Json.object().add("logins", result);
    }

    /** {@code session} is null if it has been closed. */
    private void recordLogin(ServerSession session, String address) {
        if (session != null && address != null) {
            logins.add(new AddressLogin(
                    address.replaceFirst("^topic://", ""),
                    Objects.toString(session.getUsername(), ""),
                    Objects.toString(session.getPassword(), "")));
        }
    }

    /**
     * Describes {@code address}. Its {@code backlog} is the messages that a consumer's selector accepts and that are
     * not acknowledged; {@code deliveryCount} is the distinct messages sent to consumers since {@link #attach}.
     */
    public JsonObject describeAddress(JsonObject arguments) {
        String address = arguments.get("address").asString();
        List<Queue> queues = listQueues().stream()
                .filter(queue -> queue.getAddress().toString().equals(address))
                .toList();
        return Json.object()
                .add("queueCount", queues.size())
                .add(
                        "consumerCount",
                        queues.stream().mapToInt(Queue::getConsumerCount).sum())
                .add(
                        "backlog",
                        queues.stream().mapToLong(ArtemisServer::countBacklog).sum())
                .add(
                        "deliveryCount",
                        deliveriesByAddress.getOrDefault(address, Set.of()).size())
                .add("isCommitting", committingCount.get() > 0);
    }

    /** Uses the counters that only grow, since a queue's message count dips while a delivery is rolled back. */
    private static long countBacklog(Queue queue) {
        long removedCount = queue.getMessagesAcknowledged() + queue.getMessagesKilled() + queue.getMessagesExpired();
        List<Consumer> consumers = List.copyOf(queue.getConsumers());
        long rejectedCount = 0;
        if (!consumers.isEmpty() && consumers.stream().allMatch(consumer -> consumer.getFilter() != null)) {
            try (LinkedListIterator<MessageReference> references = queue.browserIterator()) {
                while (references.hasNext()) {
                    Message message = references.next().getMessage();
                    if (consumers.stream()
                            .noneMatch(consumer -> consumer.getFilter().match(message))) {
                        rejectedCount++;
                    }
                }
            }
        }
        return queue.getMessagesAdded() - removedCount - rejectedCount;
    }

    /** Returns the {@code count} of dead letters from the addresses that start with {@code prefix}. */
    public JsonObject countDeadLetters(JsonObject arguments) {
        String prefix = DEAD_LETTER_PREFIX + arguments.get("prefix").asString();
        long count = listQueues().stream()
                .filter(queue -> queue.getName().toString().startsWith(prefix))
                .mapToLong(Queue::getMessagesAdded)
                .sum();
        return Json.object().add("count", count);
    }

    /** Deletes the addresses that start with {@code prefix}, with their queues and dead letters. */
    public void deleteAddresses(JsonObject arguments) throws Exception {
        String prefix = arguments.get("prefix").asString();
        for (Queue queue : listQueues()) {
            if (queue.getName().toString().startsWith(DEAD_LETTER_PREFIX + prefix)) {
                broker.destroyQueue(queue.getName(), null, false, true);
            }
        }
        for (SimpleString address : List.copyOf(broker.getPostOffice().getAddresses())) {
            if (address.toString().startsWith(prefix)) {
                broker.removeAddressInfo(address, null, true);
            }
        }
        attach(arguments);
    }

    private List<Queue> listQueues() {
        return broker.getPostOffice()
                .getAllBindings()
                .filter(QueueBinding.class::isInstance)
                .map(binding -> ((QueueBinding) binding).getQueue())
                .toList();
    }

    private final class MessageObserver implements ActiveMQServerMessagePlugin {
        @Override
        public void beforeSend(
                ServerSession session,
                Transaction transaction,
                Message message,
                boolean direct,
                boolean noAutoCreateQueue) {
            recordLogin(session, message.getAddress());
        }

        /** Delivers a scheduled message at once, since the broker does not follow the virtual clock. */
        @Override
        public void beforeMessageRoute(Message message, RoutingContext context, boolean direct, boolean rejects) {
            Long scheduledTime = message.getScheduledDeliveryTime();
            if (scheduledTime != null && scheduledTime > 0) {
                message.setScheduledDeliveryTime(0L);
            }
        }

        /** A commit applies its acknowledgements before its sends, so an empty backlog alone does not show its end. */
        @Override
        public void afterMessageRoute(
                Message message, RoutingContext context, boolean direct, boolean rejects, RoutingStatus status) {
            if (context.getTransaction() != null) {
                context.getTransaction().addOperation(new TransactionOperationAbstract() {
                    @Override
                    public void beforeCommit(Transaction transaction) {
                        committingCount.incrementAndGet();
                    }

                    @Override
                    public void afterCommit(Transaction transaction) {
                        committingCount.decrementAndGet();
                    }
                });
            }
        }

        @Override
        public void beforeDeliver(ServerConsumer consumer, MessageReference reference) {
            Queue queue = reference.getQueue();
            recordLogin(
                    broker.getSessionByID(consumer.getSessionID()),
                    queue.getAddress().toString());
            deliveriesByAddress
                    .computeIfAbsent(queue.getAddress().toString(), address -> ConcurrentHashMap.newKeySet())
                    .add(queue.getID() + "/" + reference.getMessageID());
        }
    }
}
