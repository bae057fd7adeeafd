package weir.port;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.neo4j.common.DependencyResolver;
import org.neo4j.internal.recordstorage.Command;
import org.neo4j.internal.schema.ConstraintDescriptor;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.impl.transaction.log.CommandBatchCursor;
import org.neo4j.kernel.impl.transaction.log.LogPosition;
import org.neo4j.kernel.impl.transaction.log.LogicalTransactionStore;
import org.neo4j.kernel.impl.transaction.log.ReadableLogChannel;
import org.neo4j.kernel.impl.transaction.log.entry.*;
import org.neo4j.kernel.impl.transaction.log.files.LogFile;
import org.neo4j.kernel.impl.transaction.log.files.LogFiles;
import org.neo4j.storageengine.api.ClosedTransactionMetadata;
import org.neo4j.storageengine.api.StorageCommand;
import org.neo4j.storageengine.api.TransactionId;
import org.neo4j.storageengine.api.TransactionIdStore;
import org.neo4j.storageengine.api.enrichment.CaptureMode;
import org.neo4j.storageengine.api.enrichment.Enrichment;
import org.neo4j.storageengine.api.enrichment.EnrichmentCommand;
import org.neo4j.token.api.TokenNotFoundException;

/** Reads Neo4j's transaction log. The layouts are those of core/log.c. */
final class TransactionLog {
    /** What is kept of one transaction. Its other commands are dropped as they are read. */
    private static final class Entry {
        final List<Command.SchemaRuleCommand> constraintChanges = new ArrayList<>();
        long appendIndex, startTime;
        boolean changesData;
        Enrichment.Read enrichment;
        LogEntryCommit commit;
        LogPosition end;
    }

    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final Store store;
    private final DependencyResolver dependencies;
    private final TransactionIdStore ids;
    private final LogFile files;
    private final Supplier<LogEntryReader> parsers;

    TransactionLog(Database database, Store store) {
        this.store = store;
        dependencies = database.getDependencyResolver();
        ids = dependencies.resolveDependency(TransactionIdStore.class);
        files = dependencies.resolveDependency(LogFiles.class).getLogFile();
        parsers = Line.logParsers(dependencies);
    }

    void end(Wire out) {
        putClosed(Line.lastClosed(ids), out);
        out.putLong(ids.getLastCommittedTransactionId());
    }

    void start(Wire out) throws IOException {
        ClosedTransactionMetadata closed = Line.lastClosed(ids);
        LogHeader header = files.extractHeader(Line.oldestFile(files));
        if (header == null || header.getLastAppendIndex() >= closed.transactionId().appendIndex()) {
            putClosed(closed, out);
            return;
        }
        long first = entryAt(header.getStartPosition()).commit.getTxId();
        putPosition(first - 1, header.getLastAppendIndex(), 0, 0, header.getStartPosition(), out);
    }

    void find(long appendIndex, Wire out) throws IOException {
        ClosedTransactionMetadata closed = Line.lastClosed(ids);
        if (appendIndex >= closed.transactionId().appendIndex()) {
            putClosed(closed, out);
        } else if (appendIndex > files.extractHeader(Line.oldestFile(files)).getLastAppendIndex()) {
            LogicalTransactionStore log = dependencies.resolveDependency(LogicalTransactionStore.class);
            try (CommandBatchCursor cursor = log.getCommandBatches(appendIndex)) {
                putEnd(entryAt(cursor.position()), out);
            }
        }
    }

    void read(ByteBuffer in, Wire out, long reply) throws IOException, TokenNotFoundException {
        LogPosition from = new LogPosition(in.getLong(), in.getLong());
        long until = in.getLong();
        long budget = in.getLong();
        LogEntryReader parser = parsers.get();
        try (ReadableLogChannel channel = open(from)) {
            Entry entry;
            do {
                entry = next(parser, channel);
                budget -= putEntry(entry, out, reply);
            } while (entry.commit.getTxId() < until && budget > out.size());
        }
    }

    void backlog(ByteBuffer in, Wire out) throws IOException {
        LogPosition from = new LogPosition(in.getLong(), in.getLong());
        LogPosition end = Line.lastClosed(ids).logPosition();
        long bytes = end.getByteOffset() - from.getByteOffset();
        for (long file = from.getLogVersion(); file < end.getLogVersion(); file++) {
            bytes += files.getLogFileForVersion(file).toFile().length();
        }
        out.putLong(Math.max(bytes, 0));
        out.putLong(files.getLogFileForVersion(end.getLogVersion()).getParent().toFile().getUsableSpace());
    }

    private ReadableLogChannel open(LogPosition position) throws IOException {
        try {
            // A new database says that its log ends inside the first file's header.
            LogPosition first = files.extractHeader(position.getLogVersion()).getStartPosition();
            // The ordinary reader has the kernel drop the file from its cache as it closes.
            return files.getRawReader(position.getByteOffset() < first.getByteOffset() ? first : position);
        } catch (NoSuchFileException e) {
            throw new Port.Failure("Weir.Fatal", "log file " + position.getLogVersion() + " has been pruned");
        } catch (FileSystemException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            throw unreadable(e.toString());
        }
    }

    private Entry entryAt(LogPosition position) throws IOException {
        try (ReadableLogChannel channel = open(position)) {
            return next(parsers.get(), channel);
        }
    }

    private static Entry next(LogEntryReader parser, ReadableLogChannel channel) throws IOException {
        Entry entry = new Entry();
        while (entry.commit == null) {
            LogEntry part = nextPart(parser, channel);
            if (part instanceof LogEntryCommand command) {
                note(command.getCommand(), entry);
            } else if (part instanceof LogEntryStart start) {
                entry.appendIndex = start.getAppendIndex();
                entry.startTime = start.getTimeWritten();
            } else if (part instanceof LogEntryCommit commit) {
                entry.commit = commit;
            } else if (part == null) {
                throw unreadable("it ends early, at " + channel.getCurrentLogPosition());
            }
        }
        entry.end = channel.getCurrentLogPosition();
        return entry;
    }

    private static LogEntry nextPart(LogEntryReader parser, ReadableLogChannel channel) {
        try {
            return parser.readLogEntry(channel);
        } catch (IOException | RuntimeException e) {
            throw unreadable(e.toString());
        }
    }

    private static Port.Failure unreadable(String reason) {
        return new Port.Failure("Weir.Fatal", "the log is unreadable: " + reason);
    }

    private static void note(StorageCommand command, Entry entry) throws IOException {
        if (command instanceof Command.NodeCommand || command instanceof Command.RelationshipCommand) {
            entry.changesData = true;
        } else if (command instanceof Command.PropertyCommand property) {
            // Indexes and constraints are stored in properties too.
            entry.changesData |= !property.getAfter().isSchemaSet() && !property.getBefore().isSchemaSet();
        } else if (command instanceof EnrichmentCommand enrichment) {
            entry.enrichment = EnrichmentCommand.extractForReading(enrichment);
        } else if (command instanceof Command.SchemaRuleCommand rule
                && rule.getSchemaRule() instanceof ConstraintDescriptor) {
            entry.constraintChanges.add(rule);
        }
    }

    /** Returns how many bytes have gone from `out` to the reply. */
    private long putEntry(Entry entry, Wire out, long reply) throws TokenNotFoundException {
        putEnd(entry, out);
        out.putBoolean(entry.changesData).putInt(entry.constraintChanges.size());
        for (Command.SchemaRuleCommand change : entry.constraintChanges) {
            store.putConstraint((ConstraintDescriptor) change.getSchemaRule(), change.getAfter().inUse(), out);
        }
        if (entry.enrichment == null) {
            out.putByte(Capture.OFF);
            return 0;
        }
        try (Enrichment.Read read = entry.enrichment) {
            out.putByte(read.metadata().captureMode() == CaptureMode.FULL ? Capture.FULL : Capture.METADATA);
            out.putString(read.metadata().subject().executingUser());
            var connection = read.metadata().connectionInfo();
            out.putString(read.metadata().subject().authenticatedUser()).putString(connection.protocol());
            out.putString(connection.clientAddress()).putString(connection.requestURI());
            out.putString(read.metadata().serverId()).putLong(entry.startTime);
            long moved = 0;
            for (ByteBuffer part : List.of(read.entities(), read.entityDetails(), read.entityChanges(), read.values(),
                         read.userMetadata().orElse(NOTHING))) {
                moved += out.putInt(part.remaining()).size() + (long) part.remaining();
                out.moveTo(reply);
                Native.append(reply, part.array(), part.arrayOffset(), part.remaining());
            }
            return moved;
        }
    }

    private static void putEnd(Entry entry, Wire out) {
        LogEntryCommit commit = entry.commit;
        // Entries from before Neo4j 5.20 have no append index of their own.
        long appendIndex = entry.appendIndex > 0 ? entry.appendIndex : commit.getTxId();
        putPosition(commit.getTxId(), appendIndex, commit.getChecksum(), commit.getTimeWritten(), entry.end, out);
    }

    private static void putClosed(ClosedTransactionMetadata closed, Wire out) {
        TransactionId id = closed.transactionId();
        putPosition(id.id(), id.appendIndex(), id.checksum(), id.commitTimestamp(), closed.logPosition(), out);
    }

    private static void putPosition(long id, long appendIndex, int checksum, long time, LogPosition at, Wire out) {
        out.putLong(id).putLong(appendIndex).putLong(checksum).putLong(time);
        out.putLong(at.getLogVersion()).putLong(at.getByteOffset());
    }
}
