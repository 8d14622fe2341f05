import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetup;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import org.apache.sshd.common.file.virtualfs.VirtualFileSystemFactory;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.keyprovider.SimpleGeneratorHostKeyProvider;
import org.apache.sshd.sftp.server.SftpSubsystemFactory;

/**
 * Runs SFTP and SMTP servers on loopback until standard input closes. Arguments: SFTP_ROOT PASSWORD.
 * Prints both ports, then answers each line, a mail address, with the subjects in its mailbox, separated by tabs.
 */
public class TransferServers {
    public static void main(String[] arguments) throws Exception {
        SshServer sftp = SshServer.setUpDefaultServer();
        sftp.setHost("127.0.0.1");
        sftp.setKeyPairProvider(new SimpleGeneratorHostKeyProvider());
        sftp.setPasswordAuthenticator((user, password, session) -> password.equals(arguments[1]));
        sftp.setSubsystemFactories(List.of(new SftpSubsystemFactory()));
        sftp.setFileSystemFactory(new VirtualFileSystemFactory(Path.of(arguments[0]).toRealPath()));
        sftp.start();
        var mail = new GreenMail(new ServerSetup(0, "127.0.0.1", "smtp"));
        mail.start();
        IO.println(sftp.getPort() + " " + mail.getSmtp().getPort());
        for (String line; (line = IO.readln()) != null; ) {
            String address = line;
            var subjects = new StringJoiner("\t");
            for (var message : mail.findReceivedMessages(user -> user.getEmail().equals(address), any -> true).toList()) {
                subjects.add(message.getSubject());
            }
            IO.println(subjects);
        }
        Runtime.getRuntime().halt(0);
    }
}
