import com.example.state.FileAggregationRepository;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.StreamCache;
import org.apache.camel.component.file.FileBinding;
import org.apache.camel.component.file.GenericFile;
import org.apache.camel.converter.stream.InputStreamCache;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy;
import org.apache.camel.processor.aggregate.GroupedExchangeAggregationStrategy;
import org.apache.camel.processor.aggregate.GroupedMessageAggregationStrategy;
import org.apache.camel.support.DefaultExchange;

/** Stores a batch of each kind in the directory of the first argument, and prints what a new repository restores. */
public class BatchRoundTrip {
    private static final CamelContext CONTEXT = new DefaultCamelContext();

    private record Line(String sku, int quantity) {}

    private static class Entity {
        final long id;

        Entity(long id) {
            this.id = id;
        }
    }

    private static final class Order extends Entity {
        private final Line[] lines;
        private final Optional<String> note = Optional.of("urgent");
        private final transient Thread owner = Thread.currentThread();

        Order(long id, Line... lines) {
            super(id);
            this.lines = lines;
        }

        @Override
        public String toString() {
            return id + " " + List.of(lines) + " " + note + " " + owner;
        }
    }

    private static final class Node {
        final List<Node> neighbours = new ArrayList<>(List.of(this));
    }

    public static void main(String[] arguments) throws Exception {
        CONTEXT.start();
        var line = new Line("tea", 2);
        Map<String, Exchange> batches = new LinkedHashMap<>();
        batches.put("exchanges", aggregateBodies(new GroupedExchangeAggregationStrategy(), "a", line));
        batches.put("messages", aggregateBodies(new GroupedMessageAggregationStrategy(), "a", line));
        batches.put("stream caches", groupBodies(createStreamCache("a"), createStreamCache("b")));
        batches.put("Jackson node", groupBodies(new ObjectMapper().readTree("{\"a\":[1]}")));
        batches.put("POJO", groupBodies(new Order(7, line)));
        batches.put("containers", groupBodies(Map.of("a", Set.of(line)), new LinkedList<>(List.of(line))));
        batches.put("sublist", groupBodies(new ArrayList<>(List.of(line, line)).subList(0, 1)));
        batches.put("property", createExchange("a"));
        batches.get("property").setProperty("total", line);
        batches.get("property").setProperty("thread", Thread.currentThread());
        batches.put("stream", groupBodies(new ByteArrayInputStream(new byte[1])));
        batches.put("lambda", groupBodies((Supplier<String>) () -> "a"));
        batches.put("cycle", groupBodies(new Node()));
        Path file = Files.writeString(Path.of("input.txt"), "a");
        batches.put("deleted file", groupBodies(wrapFile(file)));

        Map<String, String> results = new LinkedHashMap<>();
        FileAggregationRepository repository = startRepository(arguments[0]);
        batches.forEach((name, batch) -> {
            try {
                repository.add(CONTEXT, name, batch);
            } catch (RuntimeCamelException e) {
                results.put(name, e.getMessage());
            }
        });
        Files.delete(file);
        repository.add(CONTEXT, "deleted file", batches.get("deleted file"));
        FileAggregationRepository restarted = startRepository(arguments[0]);
        restarted.getKeys().forEach(name -> results.put(name, describeBatch(restarted.get(CONTEXT, name))));
        System.out.println(new ObjectMapper().writeValueAsString(results));
        CONTEXT.stop();
    }

    private static FileAggregationRepository startRepository(String directory) {
        var repository = new FileAggregationRepository();
        repository.setCamelContext(CONTEXT);
        repository.setFileStore(new File(directory));
        repository.start();
        return repository;
    }

    private static GenericFile<File> wrapFile(Path path) {
        var file = new GenericFile<File>();
        file.setFile(path.toFile());
        file.setAbsoluteFilePath(path.toAbsolutePath().toString());
        file.setBinding(new FileBinding());
        return file;
    }

    private static StreamCache createStreamCache(String text) {
        return new InputStreamCache(text.getBytes());
    }

    private static Exchange createExchange(Object body) {
        Exchange exchange = new DefaultExchange(CONTEXT);
        exchange.getMessage().setBody(body);
        exchange.getMessage().setHeader("number", 1);
        return exchange;
    }

    private static Exchange groupBodies(Object... bodies) {
        return aggregateBodies(new GroupedBodyAggregationStrategy(), bodies);
    }

    private static Exchange aggregateBodies(AggregationStrategy strategy, Object... bodies) {
        Exchange batch = null;
        for (Object body : bodies) {
            batch = strategy.aggregate(batch, createExchange(body));
        }
        return batch;
    }

    private static String describeBatch(Exchange batch) {
        List<?> items = batch.getProperty(Exchange.GROUPED_EXCHANGE, List.class);
        return items == null
                ? new TreeMap<>(batch.getProperties()).toString()
                : items.stream().map(BatchRoundTrip::describeItem).toList().toString();
    }

    private static String describeItem(Object item) {
        if (item instanceof Exchange exchange) {
            return "exchange of " + describeItem(exchange.getMessage());
        } else if (item instanceof Message message) {
            return "message " + message.getBody() + " " + message.getHeaders();
        } else if (item instanceof StreamCache stream) {
            return "stream " + CONTEXT.getTypeConverter().convertTo(String.class, stream);
        }
        return item instanceof byte[] bytes ? "bytes " + new String(bytes) : item.toString();
    }
}
