package camelkit.servers;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.icegreen.greenmail.Managers;
import com.icegreen.greenmail.imap.ImapServer;
import com.icegreen.greenmail.mail.MailAddress;
import com.icegreen.greenmail.mail.MovingMessage;
import com.icegreen.greenmail.pop3.Pop3Server;
import com.icegreen.greenmail.server.AbstractServer;
import com.icegreen.greenmail.smtp.SmtpManager;
import com.icegreen.greenmail.smtp.SmtpServer;
import com.icegreen.greenmail.smtp.SmtpState;
import com.icegreen.greenmail.store.MailFolder;
import com.icegreen.greenmail.user.GreenMailUser;
import com.icegreen.greenmail.util.ServerSetup;
import jakarta.mail.Flags;
import jakarta.mail.internet.AddressException;
import jakarta.mail.internet.InternetAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** GreenMail's SMTP, IMAP and POP3 servers. Each account has its own, so that a mail belongs to one test and sink. */
public final class MailServer implements TestServer {
    private static final long START_TIMEOUT_MILLIS = 60_000;

    private final Map<String, Account> accountsByName = new HashMap<>();

    @Override
    public void start(Path dataDirectory) {}

    /**
     * Starts the server of the account {@code name} for {@code protocol}, unless it is running, and returns its
     * {@code port}. The account accepts {@code username} with {@code password}, and has the mail {@code folder}.
     */
    public synchronized JsonObject addAccount(JsonObject arguments) throws Exception {
        String name = arguments.get("name").asString();
        if (!accountsByName.containsKey(name)) {
            accountsByName.put(name, new Account(arguments));
        }
        Account account = accountsByName.get(name);
        account.getOrCreateFolder(arguments);
        account.recipientStatus = 0; // a killed process may have left it set
        return Json.object().add("port", account.server.getPort());
    }

    /** Stops the servers of the accounts whose names start with {@code prefix}. */
    public synchronized void removeAccounts(JsonObject arguments) {
        for (String name : Map.copyOf(accountsByName).keySet()) {
            if (name.startsWith(arguments.get("prefix").asString())) {
                CompletableFuture.runAsync(accountsByName.remove(name).server::stopService);
            }
        }
    }

    /** Adds {@code mail} to the {@code folder} of the account {@code name}, unread. */
    public void appendMail(JsonObject arguments) throws Exception {
        getAccount(arguments)
                .getOrCreateFolder(arguments)
                .appendMessage(MimeCodec.buildMail(arguments.get("mail").asObject()), new Flags(), new Date());
    }

    /**
     * Makes the account {@code name} reject the comma-separated {@code recipients}, or all if there are none, with the
     * SMTP {@code status}. Without a status, it accepts every recipient.
     */
    public void setRecipientStatus(JsonObject arguments) throws AddressException {
        Account account = getAccount(arguments);
        account.rejectedRecipients = Arrays.stream(InternetAddress.parse(arguments.getString("recipients", ""), false))
                .map(InternetAddress::getAddress)
                .toList();
        account.recipientStatus = arguments.getInt("status", 0);
    }

    /** Removes and returns the {@code mails} that the account {@code name} has received over SMTP. */
    public JsonObject takeMails(JsonObject arguments) throws Exception {
        JsonArray mails = Json.array();
        for (MovingMessage mail; (mail = getAccount(arguments).receivedMails.poll()) != null; ) {
            mails.add(MimeCodec.describeMail(
                    mail.getMessage(),
                    mail.getReturnPath().getEmail(),
                    mail.getToAddresses().stream().map(MailAddress::getEmail).toList()));
        }
        return Json.object().add("mails", mails);
    }

    private synchronized Account getAccount(JsonObject arguments) {
        return accountsByName.get(arguments.get("name").asString());
    }

    private static final class Account extends Managers {
        final Queue<MovingMessage> receivedMails = new ConcurrentLinkedQueue<>();
        final AbstractServer server;
        volatile int recipientStatus;
        volatile List<String> rejectedRecipients = List.of();

        private final GreenMailUser user;
        /** Keeps each mail once, with its envelope, where GreenMail would store a copy for each recipient. */
        private final SmtpManager smtpManager = new SmtpManager(getImapHostManager(), getUserManager()) {
            @Override
            public String checkRecipient(SmtpState state, MailAddress recipient) {
                boolean isSelected = rejectedRecipients.isEmpty()
                        || rejectedRecipients.stream().anyMatch(recipient.getEmail()::equalsIgnoreCase);
                return recipientStatus != 0 && isSelected ? recipientStatus + " Recipient address rejected" : null;
            }

            @Override
            public void send(SmtpState state) {
                receivedMails.add(state.getMessage());
                state.clearMessagePreservingAuthenticationState();
            }
        };

        Account(JsonObject arguments) throws Exception {
            user = getUserManager()
                    .createUser(
                            "user@example.com",
                            arguments.get("username").asString(),
                            arguments.get("password").asString());
            String protocol = arguments.get("protocol").asString();
            ServerSetup setup = new ServerSetup(0, LOOPBACK, protocol);
            server = switch (protocol) {
                case "smtp" -> new SmtpServer(setup, this);
                case "imap" -> new ImapServer(setup, this);
                case "pop3" -> new Pop3Server(setup, this);
                default -> throw new IllegalArgumentException("There is no server for the protocol " + protocol);
            };
            server.startService();
            if (!server.waitTillRunning(START_TIMEOUT_MILLIS)) {
                throw new IllegalStateException("The " + protocol + " server did not start");
            }
        }

        @Override
        public SmtpManager getSmtpManager() {
            return smtpManager;
        }

        MailFolder getOrCreateFolder(JsonObject arguments) throws Exception {
            String name = arguments.get("folder").asString();
            MailFolder folder = getImapHostManager().getFolder(user, name);
            return folder == null ? getImapHostManager().createMailbox(user, name) : folder;
        }
    }
}
