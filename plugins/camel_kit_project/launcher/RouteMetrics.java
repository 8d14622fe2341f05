package com.example.launcher;

import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.NamedNode;
import org.apache.camel.Route;
import org.apache.camel.spi.RoutePolicy;
import org.apache.camel.spi.RoutePolicyFactory;
import org.apache.camel.support.ExchangeHelper;
import org.apache.camel.support.RoutePolicySupport;

/** Counts the exchanges of each route, and formats the counts in Prometheus's text format. */
final class RouteMetrics implements RoutePolicyFactory {
    private final Map<String, Counters> countersByRoute = new ConcurrentSkipListMap<>();

    private static final class Counters extends RoutePolicySupport {
        final LongAdder completed = new LongAdder();
        final LongAdder failed = new LongAdder();
        final LongAdder handled = new LongAdder();
        final LongAdder elapsedMillis = new LongAdder();

        @Override
        public void onExchangeDone(Route route, Exchange exchange) {
            completed.increment();
            elapsedMillis.add(exchange.getClock().elapsed());
            if (exchange.isFailed()) {
                failed.increment();
            } else if (ExchangeHelper.isFailureHandled(exchange)) {
                handled.increment();
            }
        }
    }

    @Override
    public RoutePolicy createRoutePolicy(CamelContext context, String routeId, NamedNode route) {
        return countersByRoute.computeIfAbsent(routeId, id -> new Counters());
    }

    /** Returns every metric. {@code context} is null until it exists, and there are no routes then. */
    String format(CamelContext context) {
        var heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        return formatByRoute("camel_exchanges_total", (id, counters) -> counters.completed)
                + formatByRoute("camel_exchanges_failed_total", (id, counters) -> counters.failed)
                + formatByRoute("camel_exchanges_failures_handled_total", (id, counters) -> counters.handled)
                + formatByRoute("camel_exchanges_seconds_total", (id, counters) -> counters.elapsedMillis.sum() / 1e3)
                + formatByRoute(
                        "camel_exchanges_inflight",
                        (id, counters) -> context.getInflightRepository().size(id))
                + formatGauge("jvm_memory_used_bytes", "{area=\"heap\"}", heap.getUsed())
                + formatGauge("jvm_memory_max_bytes", "{area=\"heap\"}", heap.getMax())
                + formatGauge(
                        "jvm_threads_live_threads",
                        "",
                        ManagementFactory.getThreadMXBean().getThreadCount())
                + formatGauge(
                        "process_uptime_seconds",
                        "",
                        ManagementFactory.getRuntimeMXBean().getUptime() / 1e3);
    }

    private String formatByRoute(String name, BiFunction<String, Counters, Number> getValue) {
        var text = new StringBuilder("# TYPE " + name + (name.endsWith("_total") ? " counter\n" : " gauge\n"));
        countersByRoute.forEach((id, counters) -> {
            String label = id.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
            text.append(name + "{routeId=\"" + label + "\"} " + getValue.apply(id, counters) + "\n");
        });
        return text.toString();
    }

    private static String formatGauge(String name, String labels, Number value) {
        return "# TYPE " + name + " gauge\n" + name + labels + " " + value + "\n";
    }
}
