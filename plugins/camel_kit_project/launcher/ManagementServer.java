package com.example.launcher;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.apache.camel.ServiceStatus;
import org.apache.camel.util.json.JsonArray;
import org.apache.camel.util.json.JsonObject;

/** Serves health and metrics with the JDK's HTTP server. */
final class ManagementServer {
    private final Supplier<CamelContext> contextSupplier;
    private final RouteMetrics metrics;

    /** {@code contextSupplier} returns null until the context exists. */
    ManagementServer(Supplier<CamelContext> contextSupplier, RouteMetrics metrics) {
        this.contextSupplier = contextSupplier;
        this.metrics = metrics;
    }

    /** Listens on {@code port} of {@code host}, or of every interface if {@code host} is empty. */
    void start(String host, int port) throws Exception {
        HttpServer server =
                HttpServer.create(host.isEmpty() ? new InetSocketAddress(port) : new InetSocketAddress(host, port), 0);
        ExecutorService executor = Executors.newCachedThreadPool(task -> {
            Thread thread = new Thread(task, "management");
            thread.setDaemon(true);
            return thread;
        });
        server.setExecutor(executor);
        server.createContext("/", this::handleRequest);
        // The server's dispatcher inherits the daemon flag, so it does not keep a failed application alive.
        executor.submit(server::start).get();
    }

    private void handleRequest(HttpExchange exchange) throws IOException {
        try (exchange) {
            CamelContext context = contextSupplier.get();
            switch (exchange.getRequestURI().getPath()) {
                case "/observe/health", "/observe/health/ready" -> sendHealth(exchange, context);
                case "/observe/health/live" -> sendResponse(exchange, 200, "application/json", "{\"status\":\"UP\"}");
                case "/observe/metrics" ->
                    sendResponse(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", metrics.format(context));
                default -> exchange.sendResponseHeaders(404, -1);
            }
        }
    }

    /** Sends UP if {@code context} and each route that starts with it are started, and otherwise DOWN. */
    private static void sendHealth(HttpExchange exchange, CamelContext context) throws IOException {
        List<Route> routes = context == null ? List.of() : context.getRoutes();
        boolean isUp = !routes.isEmpty() && context.isStarted();
        JsonArray checks = new JsonArray();
        for (Route route : routes) {
            boolean isRouteUp = isStarted(route) || !route.isAutoStartup();
            JsonObject check = new JsonObject();
            check.put("name", route.getRouteId());
            check.put("status", isRouteUp ? "UP" : "DOWN");
            checks.add(check);
            isUp &= isRouteUp;
        }
        JsonObject health = new JsonObject();
        health.put("status", isUp ? "UP" : "DOWN");
        health.put("checks", checks);
        sendResponse(exchange, isUp ? 200 : 503, "application/json", health.toJson());
    }

    private static boolean isStarted(Route route) {
        return route.getCamelContext().getRouteController().getRouteStatus(route.getRouteId()) == ServiceStatus.Started;
    }

    private static void sendResponse(HttpExchange exchange, int status, String contentType, String text)
            throws IOException {
        boolean hasBody = !exchange.getRequestMethod().equals("HEAD");
        byte[] body = text.getBytes(StandardCharsets.UTF_8);
        exchange.getResponseHeaders().set("Content-Type", contentType);
        exchange.sendResponseHeaders(status, hasBody ? body.length : -1);
        if (hasBody) {
            exchange.getResponseBody().write(body);
        }
    }
}
