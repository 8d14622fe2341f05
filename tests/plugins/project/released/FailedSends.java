package camelkit;

import org.apache.camel.Exchange;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.support.EventNotifierSupport;

/** A wire tap sends, and retries, inside one step, where the {@link Tracer} does not see it. */
final class FailedSends extends EventNotifierSupport {
    private final Stage stage;

    FailedSends(Stage stage) {
        this.stage = stage;
    }

    @Override
    public void notify(CamelEvent event) {
        if (!stage.closed
                && event instanceof CamelEvent.ExchangeSentEvent sent
                && sent.getExchange().getException() != null) {
            failed(sent);
        }
    }

    private void failed(CamelEvent.ExchangeSentEvent sent) {
        Exchange exchange = sent.getExchange();
        Tracer.skipRetryDelay(exchange);
        if (exchange.getException().getClass().getSimpleName().equals("DirectConsumerNotAvailableException")) {
            Address address = Address.of(sent.getEndpoint());
            if (stage.sources.consumerOf(address).isEmpty()) {
                stage.sink(address).record(Parcel.leaving(exchange.getMessage()));
            }
        }
    }
}
