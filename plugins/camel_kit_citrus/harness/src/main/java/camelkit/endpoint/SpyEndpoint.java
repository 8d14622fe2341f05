package camelkit.endpoint;

import camelkit.core.ExampleContext;
import camelkit.core.HarnessConfig;
import camelkit.core.MessageSnapshot;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.PollingConsumer;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.support.service.ServiceHelper;

/**
 * Records the messages that are sent to a real endpoint. A reply with a body or an error replaces the real call, and so
 * does any reply of a stubbed flow.
 */
public class SpyEndpoint extends StubEndpoint {
    private Producer producer;
    private PollingConsumer pollingConsumer;

    public SpyEndpoint(ExampleContext context, Endpoint realEndpoint, EndpointUri address) {
        super(context, realEndpoint, address);
    }

    @Override
    public void sendMessage(Exchange exchange) throws Exception {
        SinkRegistry.Sink sink = context.getSink(converter.resolveDestination(exchange.getMessage()));
        handleCall(exchange, sink, sink.takeNextReply());
    }

    /** Records the message of {@code exchange} at {@code sink}, and applies {@code reply}. */
    public void handleCall(Exchange exchange, SinkRegistry.Sink sink, MessageSnapshot reply) throws Exception {
        boolean hasNoConsumer = address.scheme().matches("direct|seda")
                && context.sources.findConsumerRoute(address).isEmpty();
        if (isListed(sink, "stubbedFlows")) {
            if (isListed(sink, "expected")) {
                sink.recordMessage(captureMessage(exchange));
            }
        } else if (hasNoConsumer || reply.bodyType != null || reply.createFailure() != null) {
            sink.recordMessage(captureMessage(exchange));
        } else {
            deliverMessage(exchange, sink);
        }
        applyReply(reply, exchange);
    }

    /** Returns whether the {@code setup} header {@code setting} lists the name of {@code sink}. */
    private boolean isListed(SinkRegistry.Sink sink, String setting) {
        return HarnessConfig.splitList(context.getSetting(setting)).contains(sink.name);
    }

    public MessageSnapshot captureMessage(Exchange exchange) {
        return converter.fromCamelMessage(exchange).get(0);
    }

    /** Records the message at {@code sink}, and sends it to the real endpoint. */
    public void deliverMessage(Exchange exchange, SinkRegistry.Sink sink) throws Exception {
        sink.recordMessage(captureMessage(exchange));
        getProducer().process(exchange);
    }

    public final synchronized Producer getProducer() throws Exception {
        if (producer == null) {
            producer = realEndpoint.createProducer();
            ServiceHelper.startService(realEndpoint, producer);
        }
        return producer;
    }

    public final synchronized PollingConsumer getPollingConsumer() throws Exception {
        if (pollingConsumer == null) {
            pollingConsumer = realEndpoint.createPollingConsumer();
            ServiceHelper.startService(realEndpoint, pollingConsumer);
        }
        return pollingConsumer;
    }

    @Override
    public Consumer createConsumer(Processor processor) throws Exception {
        return realEndpoint.createConsumer(processor);
    }

    @Override
    protected void doStop() {
        stopDelegates();
    }

    /** Stops the real endpoint, its producer and its polling consumer. */
    public final void stopDelegates() {
        ServiceHelper.stopService(producer, pollingConsumer, realEndpoint);
    }
}
