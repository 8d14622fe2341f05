package camelkit.core;

import camelkit.assertion.ExactMessageValidator;
import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SinkRegistry;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.camel.util.TimeUtils;
import org.citrusframework.context.TestContext;
import org.citrusframework.endpoint.DefaultEndpointFactory;
import org.citrusframework.endpoint.Endpoint;
import org.citrusframework.endpoint.direct.DirectEndpoint;
import org.citrusframework.message.Message;
import org.citrusframework.message.MessageQueue;
import org.citrusframework.message.MessageSelector;
import org.citrusframework.spi.SimpleReferenceResolver;

/** Creates the endpoints that a Citrus test names, such as {@code source} and {@code sink.NAME}. */
public final class CitrusEndpointFactory extends DefaultEndpointFactory {
    private final ExampleContext context;
    private final ExactMessageValidator validator;

    public CitrusEndpointFactory(ExampleContext context, ExactMessageValidator validator) {
        this.context = context;
        this.validator = validator;
    }

    /**
     * Installs this factory in {@code testContext}. Citrus's endpoints still work, and Camel is {@code camelContext}.
     */
    public void install(TestContext testContext) {
        SimpleReferenceResolver references = new SimpleReferenceResolver() {
            @Override
            public boolean isResolvable(String name) {
                return name.equals("camelContext") || super.isResolvable(name);
            }

            @Override
            public <T> T resolve(String name, Class<T> type) {
                return name.equals("camelContext") ? type.cast(context.ensureStarted()) : super.resolve(name, type);
            }
        };
        references.bind("exact", validator);
        testContext.setReferenceResolver(references);
        testContext.setEndpointFactory(this);
    }

    @Override
    public Endpoint create(String name, TestContext testContext) {
        if (name.contains(":") || testContext.getReferenceResolver().isResolvable(name)) {
            return super.create(name, testContext);
        }
        DirectEndpoint endpoint = new DirectEndpoint();
        endpoint.setName(name);
        endpoint.getEndpointConfiguration().setQueue(createQueue(name));
        return endpoint;
    }

    private HarnessQueue createQueue(String name) {
        String[] kindAndName = name.split("\\.", 2);
        String argument = EndpointUri.decode(kindAndName[kindAndName.length - 1]);
        return switch (kindAndName[0]) {
            case "setup" -> createSendQueue(name, snapshot -> context.setUp(snapshot.headers));
            case "replies" ->
                createSendQueue(
                        name,
                        snapshot -> context.sinks.getSink(argument).replies.add(snapshot));
            case "before" -> createSendQueue(name, snapshot -> context.insertRow(argument, snapshot));
            case "source" -> createSendQueue(name, context::sendInput);
            case "wait" ->
                createSendQueue(name, snapshot -> context.advanceClock(TimeUtils.toMilliSeconds(snapshot.getText())));
            case "restart" -> createSendQueue(name, snapshot -> context.restartApplication());
            case "sink" -> createReceiveQueue(name, () -> validator.receiveNextMessage(argument));
            case "after" -> createReceiveQueue(name, () -> validator.receiveNextMessage("table " + argument));
            case "files" -> createReceiveQueue(name, () -> validator.receiveNextMessage("files left"));
            case SinkRegistry.REPLY, SinkRegistry.ERROR ->
                createReceiveQueue(name, () -> validator.receiveNextMessage(name));
            case "anything-else" -> createReceiveQueue(name, this::assertNoOtherMessages);
            case "shift-date" -> createSendQueue(name, snapshot -> Observations.shiftDate());
            case "observation" -> createReceiveQueue(name, validator::acceptAllMessages);
            default -> throw new IllegalArgumentException("The harness has no endpoint " + name);
        };
    }

    /** A recorded example shows what the route does, so a held message or another defect does not fail it. */
    private Message assertNoOtherMessages() {
        return context.getSetting("recorded").isEmpty()
                ? validator.assertNoOtherMessages(context::expireTimeouts, context::findViolation)
                : validator.assertNoOtherMessages(() -> {}, Optional::empty);
    }

    private static HarnessQueue createSendQueue(String name, Consumer<MessageSnapshot> sender) {
        return new HarnessQueue(name, sender, () -> null);
    }

    private HarnessQueue createReceiveQueue(String name, Supplier<Message> receiver) {
        Consumer<MessageSnapshot> rejectingSender = snapshot -> {
            throw new IllegalArgumentException("A test can only receive from " + name);
        };
        return new HarnessQueue(name, rejectingSender, () -> {
            context.recordFinalState();
            return receiver.get();
        });
    }

    /** A queue that never blocks, since Camel is idle between a test's actions. */
    private record HarnessQueue(String getName, Consumer<MessageSnapshot> sender, Supplier<Message> receiver)
            implements MessageQueue {
        @Override
        public void send(Message message) {
            sender.accept(MessageSnapshot.fromCitrusMessage(message));
        }

        @Override
        public Message receive(MessageSelector selector) {
            return receiver.get();
        }

        @Override
        public Message receive(MessageSelector selector, long timeout) {
            return receiver.get();
        }

        @Override
        public String toString() {
            return getName;
        }

        @Override
        public void purge(MessageSelector selector) {
            throw new IllegalArgumentException("The endpoint " + getName + " cannot be purged");
        }
    }
}
