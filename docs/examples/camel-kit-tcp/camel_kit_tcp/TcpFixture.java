package com.example.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import camelkit.core.ExampleContext;
import camelkit.core.HarnessConfig;
import camelkit.core.MessageSnapshot;
import camelkit.endpoint.EndpointUri;
import camelkit.endpoint.SinkRegistry.Sink;
import camelkit.spi.ServiceFixture;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Endpoint;
import org.apache.camel.component.netty.NettyEndpoint;

/** Runs a TCP server for each netty sink. It records each line, and responds with the example's reply. */
final class TcpFixture implements ServiceFixture {
    private final ExampleContext context;
    private final List<ServerSocket> servers = new CopyOnWriteArrayList<>();

    TcpFixture(ExampleContext context) {
        this.context = context;
    }

    @Override
    public boolean supportsEndpoint(EndpointUri address) {
        return context.findDeclaredSink(address).isPresent();
    }

    @Override
    public String describeEndpoint(EndpointUri address) {
        return "the TCP client, against a loopback server";
    }

    @Override
    public Endpoint wrapEndpoint(Endpoint realEndpoint, EndpointUri address) throws IOException {
        ServerSocket server = new ServerSocket(0, 0, InetAddress.getByName(HarnessConfig.LOOPBACK));
        servers.add(server);
        Sink sink = context.getSink(address);
        new Thread(() -> serveRequests(server, sink)).start();
        NettyEndpoint endpoint = (NettyEndpoint) realEndpoint;
        endpoint.getConfiguration().setHost(HarnessConfig.LOOPBACK);
        endpoint.getConfiguration().setPort(server.getLocalPort());
        return endpoint;
    }

    private static void serveRequests(ServerSocket server, Sink sink) {
        while (!server.isClosed()) {
            try (Socket socket = server.accept()) {
                Scanner lines = new Scanner(socket.getInputStream(), UTF_8);
                while (lines.hasNextLine()) {
                    MessageSnapshot request = new MessageSnapshot();
                    request.bytes = lines.nextLine().getBytes(UTF_8);
                    sink.recordMessage(request);
                    socket.getOutputStream().write((sink.takeNextReply().getText() + "\n").getBytes(UTF_8));
                }
            } catch (IOException closed) {
                // The client has disconnected, or the test has ended.
            }
        }
    }

    @Override
    public void close() throws IOException {
        for (ServerSocket server : servers) {
            server.close();
        }
    }
}
