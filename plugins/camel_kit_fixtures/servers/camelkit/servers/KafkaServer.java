package camelkit.servers;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Time;

/**
 * A Kafka broker whose topics have one partition. In JSON, a record has a {@code key}, a {@code value} and {@code
 * headers}, which is a list of {@code name} and {@code value}. Bytes are Base64 text or null.
 */
public final class KafkaServer implements TestServer {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private static final String CONFIG = """
            process.roles=broker,controller
            node.id=1
            controller.quorum.voters=1@%1$s:%3$d
            listeners=PLAINTEXT://%1$s:%2$d,CONTROLLER://%1$s:%3$d
            controller.listener.names=CONTROLLER
            auto.create.topics.enable=false
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            offsets.topic.segment.bytes=1048576
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            controller.quorum.append.linger.ms=0
            group.coordinator.append.linger.ms=0
            group.coordinator.threads=1
            group.initial.rebalance.delay.ms=0
            metadata.max.idle.interval.ms=0
            # Deletes each group whose member has expired and whose topics are gone.
            offsets.retention.check.interval.ms=10000
            num.network.threads=1
            num.io.threads=2
            background.threads=2
            log.cleaner.dedupe.buffer.size=2097152
            log.index.size.max.bytes=65536
            # Also the period of the task that deletes logs. With 0, it would run every millisecond.
            log.segment.delete.delay.ms=500
            log.initial.task.delay.ms=1000
            message.max.bytes=52428800
            # A loaded machine must not fence the only broker.
            broker.session.timeout.ms=3600000
            """;

    private KafkaTopicPool topics;
    private String address;
    private Admin admin;
    private KafkaProducer<byte[], byte[]> producer;
    private KafkaConsumer<byte[], byte[]> reader;

    @Override
    public void start(Path dataDirectory) throws Exception {
        int port = TestServer.findFreePort();
        Properties config = new Properties();
        config.load(new StringReader(CONFIG.formatted(LOOPBACK, port, TestServer.findFreePort())));
        config.setProperty("log.dirs", dataDirectory.resolve("logs").toString());
        Path configFile = dataDirectory.resolve("server.properties");
        try (OutputStream output = Files.newOutputStream(configFile)) {
            config.store(output, null);
        }
        String[] format = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config", configFile.toString()};
        StorageTool.execute(format, new PrintStream(OutputStream.nullOutputStream()));
        new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM).startup();
        address = LOOPBACK + ":" + port;
        Map<String, Object> clientConfig = Map.of(
                "bootstrap.servers", address,
                "retry.backoff.ms", 5,
                "retry.backoff.max.ms", 20,
                "linger.ms", 0,
                "fetch.max.wait.ms", 0,
                "metadata.max.idle.ms", 5000,
                "max.request.size", 32 << 20,
                "enable.metrics.push", false);
        admin = Admin.create(clientConfig);
        producer = new KafkaProducer<>(clientConfig, new ByteArraySerializer(), new ByteArraySerializer());
        reader = new KafkaConsumer<>(clientConfig, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        topics = new KafkaTopicPool(admin, this::awaitLeaders);
        // Creates the topic of the committed offsets while the application starts.
        admin.listConsumerGroupOffsets("none");
    }

    private void awaitLeaders(List<String> newTopics) {
        synchronized (reader) {
            reader.endOffsets(
                    newTopics.stream()
                            .map(topic -> new TopicPartition(topic, 0))
                            .toList(),
                    TIMEOUT);
        }
    }

    public JsonObject getAddress(JsonObject arguments) {
        return Json.object().add("address", address);
    }

    /** Returns the broker's {@code topic} for the topic {@code name} of the test {@code resourceId}. */
    public JsonObject leaseTopic(JsonObject arguments) throws Exception {
        String resourceId = arguments.get("resourceId").asString();
        return Json.object()
                .add(
                        "topic",
                        topics.leaseTopic(resourceId, arguments.get("name").asString()));
    }

    /** Returns the {@code names} of the topics that the test {@code resourceId} has leased. */
    public JsonObject listTopics(JsonObject arguments) {
        List<String> names = topics.listNames(arguments.get("resourceId").asString());
        return Json.object().add("names", Json.array(names.toArray(String[]::new)));
    }

    /** Deletes the topics of the test {@code resourceId}, and with them the offsets of its groups. */
    public void releaseTopics(JsonObject arguments) {
        topics.releaseTopics(arguments.get("resourceId").asString());
    }

    /** Appends {@code record} to {@code topic}. */
    public void appendRecord(JsonObject arguments) throws Exception {
        JsonObject fields = arguments.get("record").asObject();
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(
                arguments.get("topic").asString(), decodeBytes(fields.get("key")), decodeBytes(fields.get("value")));
        for (JsonValue header : fields.get("headers").asArray()) {
            record.headers()
                    .add(
                            header.asObject().get("name").asString(),
                            decodeBytes(header.asObject().get("value")));
        }
        producer.send(record).get();
    }

    /** Returns the record at {@code offset} of {@code topic}. */
    public JsonObject readRecord(JsonObject arguments) {
        TopicPartition partition = new TopicPartition(arguments.get("topic").asString(), 0);
        long offset = arguments.get("offset").asLong();
        long deadlineNanos = System.nanoTime() + TIMEOUT.toNanos();
        synchronized (reader) {
            reader.assign(List.of(partition));
            reader.seek(partition, offset);
            try {
                while (System.nanoTime() < deadlineNanos) {
                    for (ConsumerRecord<byte[], byte[]> record : reader.poll(Duration.ofMillis(100))) {
                        return encodeRecord(record);
                    }
                }
            } finally {
                reader.unsubscribe();
            }
        }
        throw new IllegalStateException(partition + " has no record at offset " + offset);
    }

    /** Returns the sum of the offsets that {@code group} has committed, as {@code offset}. */
    public JsonObject getCommittedOffset(JsonObject arguments) throws Exception {
        long offset = admin
                .listConsumerGroupOffsets(arguments.get("group").asString())
                .partitionsToOffsetAndMetadata()
                .get()
                .values()
                .stream()
                .mapToLong(committed -> committed == null ? 0 : committed.offset())
                .sum();
        return Json.object().add("offset", offset);
    }

    private static JsonObject encodeRecord(ConsumerRecord<byte[], byte[]> record) {
        JsonArray headers = Json.array();
        record.headers()
                .forEach(header ->
                        headers.add(Json.object().add("name", header.key()).add("value", encodeBytes(header.value()))));
        return Json.object()
                .add("key", encodeBytes(record.key()))
                .add("value", encodeBytes(record.value()))
                .add("headers", headers);
    }

    private static String encodeBytes(byte[] bytes) {
        return bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
    }

    private static byte[] decodeBytes(JsonValue text) {
        return text.isNull() ? null : Base64.getDecoder().decode(text.asString());
    }
}
