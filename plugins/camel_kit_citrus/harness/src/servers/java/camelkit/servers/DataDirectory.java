package camelkit.servers;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The temporary directory of a server process. A lock shows other processes that it is in use. */
final class DataDirectory {
    private static final String LOCK_FILE = "process.lock";

    final Path path;
    private final FileChannel lockChannel; // collecting it would release the lock

    DataDirectory(Path path) throws IOException {
        this.path = path;
        Path pendingFile = path.resolve(LOCK_FILE + ".tmp");
        lockChannel = FileChannel.open(pendingFile, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        lockChannel.lock();
        Files.move(pendingFile, path.resolve(LOCK_FILE));
    }

    void delete() {
        deleteTree(path);
    }

    /** Deletes the directories of this user's server processes that were killed before they could. */
    void deleteAbandonedSiblings() throws IOException {
        try (DirectoryStream<Path> siblings = Files.newDirectoryStream(path.getParent(), "camel-kit-servers-*")) {
            for (Path sibling : siblings) {
                if (!sibling.equals(path) && isAbandoned(sibling)) {
                    deleteTree(sibling);
                }
            }
        }
    }

    private boolean isAbandoned(Path directory) {
        try {
            if (!Files.getOwner(directory, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(path))) {
                return false;
            }
            try (FileChannel channel = FileChannel.open(directory.resolve(LOCK_FILE), StandardOpenOption.WRITE)) {
                return channel.tryLock() != null;
            }
        } catch (IOException missingLockFile) {
            return false;
        }
    }

    /** Deletes {@code root} without following links. If a file remains, so does the lock file, for a later attempt. */
    static boolean deleteTree(Path root) {
        try {
            if (Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
                boolean isEmpty = true;
                try (DirectoryStream<Path> entries = Files.newDirectoryStream(root)) {
                    for (Path entry : entries) {
                        isEmpty &= entry.endsWith(LOCK_FILE) || deleteTree(entry);
                    }
                }
                if (!isEmpty) {
                    return false;
                }
                Files.deleteIfExists(root.resolve(LOCK_FILE));
            }
            Files.deleteIfExists(root);
            return true;
        } catch (IOException | DirectoryIteratorException failure) {
            return false;
        }
    }
}
