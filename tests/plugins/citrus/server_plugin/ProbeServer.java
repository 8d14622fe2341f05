package com.example.server;

import camelkit.servers.TestServer;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import com.zaxxer.hikari.HikariConfig;
import java.nio.file.Files;
import java.nio.file.Path;

public final class ProbeServer implements TestServer {
    private Path dataDirectory;

    @Override
    public void start(Path dataDirectory) throws Exception {
        this.dataDirectory = dataDirectory;
        Files.writeString(dataDirectory.resolve("data"), "content");
    }

    public JsonObject describeProcess(JsonObject arguments) {
        return Json.object()
                .add("pid", ProcessHandle.current().pid())
                .add("directory", dataDirectory.getParent().toString())
                .add("library", new HikariConfig().getClass().getSimpleName())
                .add("seesCamel", getClass().getResource("/org/apache/camel/Exchange.class") != null);
    }

    public void throwError(JsonObject arguments) {
        throw new IllegalArgumentException("unknown topic");
    }

    public void haltProcess(JsonObject arguments) {
        System.out.println("the disk is full");
        Runtime.getRuntime().halt(1);
    }
}
