package camelkit.core;

import camelkit.endpoint.EndpointUri;
import org.apache.camel.Exchange;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.support.EventNotifierSupport;

/** Handles failed sends inside a step, such as a wire tap's, which the {@link StepTracer} does not see. */
public final class FailedSendListener extends EventNotifierSupport {
    private final ExampleContext context;

    public FailedSendListener(ExampleContext context) {
        this.context = context;
    }

    @Override
    public void notify(CamelEvent event) {
        if (!context.isClosed()
                && event instanceof CamelEvent.ExchangeSentEvent sent
                && sent.getExchange().getException() != null) {
            handleFailedSend(sent);
        }
    }

    private void handleFailedSend(CamelEvent.ExchangeSentEvent sent) {
        Exchange exchange = sent.getExchange();
        context.tracer.skipRetryDelay(exchange);
        if (exchange.getException().getClass().getSimpleName().equals("DirectConsumerNotAvailableException")) {
            EndpointUri address = EndpointUri.of(sent.getEndpoint());
            if (context.sources.findConsumerRoute(address).isEmpty()) {
                context.getSink(address).recordMessage(MessageSnapshot.fromCamelMessage(exchange.getMessage()));
            }
        }
    }
}
