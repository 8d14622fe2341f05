package camelkit.servers;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import org.apache.ftpserver.ConnectionConfigFactory;
import org.apache.ftpserver.FtpServerFactory;
import org.apache.ftpserver.ftplet.FtpException;
import org.apache.ftpserver.ftplet.UserManager;
import org.apache.ftpserver.listener.Listener;
import org.apache.ftpserver.listener.ListenerFactory;
import org.apache.ftpserver.usermanager.ClearTextPasswordEncryptor;
import org.apache.ftpserver.usermanager.PropertiesUserManagerFactory;
import org.apache.ftpserver.usermanager.impl.BaseUser;
import org.apache.ftpserver.usermanager.impl.WritePermission;
import org.apache.mina.transport.socket.SocketSessionConfig;

/** Apache FtpServer. Each account is confined to a directory of its test. */
public final class FtpServer implements TestServer {
    private UserManager users;
    private Listener listener;

    @Override
    public void start(Path dataDirectory) throws FtpException {
        PropertiesUserManagerFactory userFactory = new PropertiesUserManagerFactory();
        userFactory.setPasswordEncryptor(new ClearTextPasswordEncryptor());
        users = userFactory.createUserManager();

        ListenerFactory listenerFactory = new ListenerFactory();
        listenerFactory.setServerAddress(LOOPBACK);
        listenerFactory.setPort(0);
        // A transfer has two replies in a row, and Nagle's algorithm would delay the second by 40 ms.
        listenerFactory.setSessionFilter(session -> {
            ((SocketSessionConfig) session.getConfig()).setTcpNoDelay(true);
            return true;
        });
        listener = listenerFactory.createListener();

        ConnectionConfigFactory limits = new ConnectionConfigFactory();
        limits.setMaxLogins(0);
        limits.setLoginFailureDelay(0);

        FtpServerFactory factory = new FtpServerFactory();
        factory.setUserManager(users);
        factory.addListener("default", listener);
        factory.setConnectionConfig(limits.createConnectionConfig());
        factory.createServer().start();
    }

    /** Adds the account {@code name} with the directory {@code root} and a {@code password}. Returns the {@code port}. */
    public synchronized JsonObject addAccount(JsonObject arguments) throws FtpException {
        BaseUser user = new BaseUser();
        user.setName(arguments.get("name").asString());
        user.setPassword(arguments.get("password").asString());
        user.setHomeDirectory(arguments.get("root").asString());
        user.setAuthorities(List.of(new WritePermission()));
        users.save(user);
        return Json.object().add("port", listener.getPort());
    }

    /** Removes the accounts whose names start with {@code prefix}. */
    public synchronized void removeAccounts(JsonObject arguments) throws FtpException {
        for (String name : users.getAllUserNames()) {
            if (name.startsWith(arguments.get("prefix").asString())) {
                users.delete(name);
            }
        }
    }
}
