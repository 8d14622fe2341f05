package camelkit.servers;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;

/** Runs a throwaway cluster with the programs of this machine's PostgreSQL installation. */
public final class PostgreSqlServer implements TestServer {
    private Path dataDirectory;
    private UnprivilegedRunner runner;
    private JsonObject clusterArguments;
    private volatile PostgreSqlCluster cluster;

    @Override
    public void start(Path dataDirectory) {
        this.dataDirectory = dataDirectory;
    }

    /**
     * Starts the cluster unless it is running. Returns its {@code version}, its {@code port} and its superuser's {@code user} and
     * {@code password}, or else an {@code error}.
     *
     * @param arguments {@code binDirectory}, which is empty to search this machine, and the preferred {@code majorVersion}
     */
    public synchronized JsonObject startCluster(JsonObject arguments) throws InterruptedException {
        try {
            if (cluster == null || !cluster.isRunning() || !arguments.equals(clusterArguments)) {
                replaceCluster(PostgreSqlInstallation.findInstallation(
                        arguments.getString("binDirectory", ""), arguments.getInt("majorVersion", 0)));
                clusterArguments = arguments;
            }
        } catch (IOException failure) {
            return Json.object()
                    .add("error", failure.getClass() == IOException.class ? failure.getMessage() : failure.toString());
        }
        return Json.object()
                .add("version", cluster.installation.version())
                .add("port", cluster.getPort())
                .add("user", PostgreSqlCluster.SUPERUSER)
                .add("password", cluster.password);
    }

    private void replaceCluster(PostgreSqlInstallation installation) throws IOException, InterruptedException {
        if (cluster != null && cluster.isRunning() && cluster.installation.equals(installation)) {
            return;
        }
        stop();
        if (runner == null) {
            runner = new UnprivilegedRunner(dataDirectory);
        }
        Path clusterDirectory = dataDirectory.resolve("cluster");
        DataDirectory.deleteTree(clusterDirectory);
        cluster = new PostgreSqlCluster(installation, runner, clusterDirectory);
        cluster.start();
    }

    @Override
    public void stop() throws IOException, InterruptedException {
        if (cluster != null) {
            cluster.stop();
        }
    }
}
