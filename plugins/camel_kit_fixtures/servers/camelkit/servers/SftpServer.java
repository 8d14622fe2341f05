package camelkit.servers;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.file.virtualfs.VirtualFileSystemFactory;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.common.session.SessionContext;
import org.apache.sshd.core.CoreModuleProperties;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.sftp.server.SftpSubsystemFactory;

/** MINA SSHD's SFTP server. Each account is confined to a directory of its test. */
public final class SftpServer implements TestServer {
    /** {@code password} is null for an account that logs in with the client key. */
    private record Account(String password, Path root) {}

    private final Map<String, Account> accountsByName = new ConcurrentHashMap<>();
    private final SshServer server = SshServer.setUpDefaultServer();
    private KeyPair hostKey;
    private KeyPair clientKey;

    @Override
    public void start(Path dataDirectory) throws Exception {
        hostKey = generateKeyPair("EC", 256);
        server.setHost(LOOPBACK);
        server.setKeyPairProvider(KeyPairProvider.wrap(hostKey));
        server.setPasswordAuthenticator((name, password, session) -> accountsByName.containsKey(name)
                && password.equals(accountsByName.get(name).password()));
        server.setPublickeyAuthenticator((name, key, session) -> accountsByName.containsKey(name)
                && accountsByName.get(name).password() == null
                && KeyUtils.compareKeys(key, getClientKey().getPublic()));
        server.setSubsystemFactories(List.of(new SftpSubsystemFactory()));
        server.setFileSystemFactory(new VirtualFileSystemFactory() {
            @Override
            public Path getUserHomeDir(SessionContext session) {
                return accountsByName.get(session.getUsername()).root();
            }
        });
        CoreModuleProperties.TCP_NODELAY.set(server, true);
        server.start();
    }

    /**
     * Adds the account {@code name} with the directory {@code root} and an optional {@code password}. Returns the
     * {@code port}, a {@code knownHosts} line and, if there is no password, the {@code privateKey} in PEM.
     */
    public JsonObject addAccount(JsonObject arguments) {
        Account account = new Account(
                arguments.getString("password", null),
                Path.of(arguments.get("root").asString()));
        accountsByName.put(arguments.get("name").asString(), account);
        String knownHosts =
                "[%s]:%d %s\n".formatted(LOOPBACK, server.getPort(), PublicKeyEntry.toString(hostKey.getPublic()));
        JsonObject result = Json.object().add("port", server.getPort()).add("knownHosts", knownHosts);
        if (account.password() == null) {
            String key = Base64.getMimeEncoder(64, new byte[] {'\n'})
                    .encodeToString(getClientKey().getPrivate().getEncoded());
            result.add("privateKey", "-----BEGIN PRIVATE KEY-----\n" + key + "\n-----END PRIVATE KEY-----\n");
        }
        return result;
    }

    /** Removes the accounts whose names start with {@code prefix}. */
    public void removeAccounts(JsonObject arguments) {
        String prefix = arguments.get("prefix").asString();
        accountsByName.keySet().removeIf(name -> name.startsWith(prefix));
    }

    private synchronized KeyPair getClientKey() {
        if (clientKey == null) {
            clientKey = generateKeyPair("RSA", 2048);
        }
        return clientKey;
    }

    private static KeyPair generateKeyPair(String algorithm, int bitCount) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(bitCount);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Cannot generate a key of the algorithm " + algorithm, e);
        }
    }
}
