package com.example;

import camelkit.core.ExampleContext;
import camelkit.endpoint.EndpointUri;
import camelkit.spi.ServerClient;
import camelkit.spi.ServerProcess;
import camelkit.spi.ServiceFixture;
import com.eclipsesource.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.camel.Endpoint;

/** Calls the operation in the example's property `operation`, and saves its result in the file `report`. */
final class ProbeFixture implements ServiceFixture {
    private final ServerClient server = new ServerClient("probe");

    ProbeFixture(ExampleContext context) {}

    @Override
    public void open(Map<String, String> properties) throws Exception {
        if (!properties.containsKey("operation")) {
            return;
        }
        server.startInBackground();
        JsonObject result = server.call(properties.get("operation"));
        result.add("applicationSeesLibrary", getClass().getResource("/com/zaxxer/hikari/HikariConfig.class") != null);
        ServerProcess.getAttachProperties().forEach(result::add);
        Files.writeString(Path.of(properties.get("report")), result.toString());
    }

    @Override
    public String describeEndpoint(EndpointUri address) {
        return "unused";
    }

    @Override
    public Endpoint wrapEndpoint(Endpoint realEndpoint, EndpointUri address) {
        return realEndpoint;
    }
}
