import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;

/**
 * Runs a Kafka broker on loopback until standard input closes. Arguments: PORT CONTROLLER_PORT.
 * Prints "ready", then answers one line per command: "send TOPIC VALUE", "committed GROUP" or "read TOPIC".
 */
public class KafkaBroker {
    public static void main(String[] arguments) throws Exception {
        startBroker(arguments[0], arguments[1]);
        Map<String, Object> config = Map.of("bootstrap.servers", "127.0.0.1:" + arguments[0]);
        var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
        var admin = Admin.create(config);
        IO.println("ready");
        for (String line; (line = IO.readln()) != null; ) {
            String[] words = line.split(" ", 3);
            IO.println(switch (words[0]) {
                case "send" -> producer.send(new ProducerRecord<>(words[1], words[2])).get().offset();
                case "committed" -> admin.listConsumerGroupOffsets(words[1]).partitionsToOffsetAndMetadata().get()
                        .values().stream().mapToLong(committed -> committed.offset()).sum();
                case "read" -> readValues(config, words[1]);
                default -> throw new IllegalArgumentException("unknown command " + words[0]);
            });
        }
        Runtime.getRuntime().halt(0);
    }

    /** Returns the values of {@code topic}, separated by tabs. */
    static String readValues(Map<String, Object> config, String topic) {
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            var partition = new TopicPartition(topic, 0);
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            long endOffset = consumer.endOffsets(List.of(partition)).get(partition);
            var values = new StringJoiner("\t");
            while (consumer.position(partition) < endOffset) {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
            }
            return values.toString();
        }
    }

    static void startBroker(String port, String controllerPort) throws Exception {
        Path configFile = Files.writeString(Path.of("kafka.properties"), """
                process.roles=broker,controller
                node.id=1
                controller.quorum.voters=1@127.0.0.1:%2$s
                listeners=PLAINTEXT://127.0.0.1:%1$s,CONTROLLER://127.0.0.1:%2$s
                controller.listener.names=CONTROLLER
                log.dirs=kafka-data
                offsets.topic.replication.factor=1
                offsets.topic.num.partitions=1
                group.initial.rebalance.delay.ms=0
                group.min.session.timeout.ms=500
                log.cleaner.dedupe.buffer.size=2097152
                """.formatted(port, controllerPort));
        String[] format = {"format", "-t", Uuid.randomUuid().toString(), "-c", configFile.toString()};
        StorageTool.execute(format, new PrintStream(OutputStream.nullOutputStream()));
        Properties properties = new Properties();
        properties.load(Files.newBufferedReader(configFile));
        new KafkaRaftServer(KafkaConfig.fromProps(properties), Time.SYSTEM).startup();
    }
}
