package weir.port;

import java.lang.reflect.Method;
import java.nio.file.Path;
import java.time.Clock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.neo4j.common.DependencyResolver;
import org.neo4j.configuration.Config;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.io.fs.FileSystemAbstraction;
import org.neo4j.kernel.BinarySupportedKernelVersions;
import org.neo4j.kernel.impl.transaction.log.entry.LogEntryReader;
import org.neo4j.kernel.impl.transaction.log.entry.VersionAwareLogEntryReader;
import org.neo4j.kernel.impl.transaction.log.files.LogFile;
import org.neo4j.kernel.impl.transaction.log.files.LogFiles;
import org.neo4j.kernel.impl.transaction.log.pruning.LogPruneStrategyFactory;
import org.neo4j.kernel.impl.transaction.log.pruning.LogPruning;
import org.neo4j.kernel.impl.transaction.log.pruning.LogPruningImpl;
import org.neo4j.logging.internal.LogService;
import org.neo4j.memory.EmptyMemoryTracker;
import org.neo4j.storageengine.api.ClosedTransactionMetadata;
import org.neo4j.storageengine.api.CommandReaderFactory;
import org.neo4j.storageengine.api.StorageEngineFactory;
import org.neo4j.storageengine.api.TransactionIdStore;

/** What is peculiar to Neo4j 2026. */
final class Line {
    /** It was renamed early in the year. */
    private static final Method LAST_CLOSED =
            Stream.of(TransactionIdStore.class.getMethods())
                    .filter(method -> method.getName().matches("get(Last|HighestGapFree)ClosedTransaction"))
                    .findAny()
                    .orElseThrow();

    private Line() {
    }

    static Path configurationFolder(Config config) {
        return config.get(GraphDatabaseSettings.configuration_directory);
    }

    static ClosedTransactionMetadata lastClosed(TransactionIdStore ids) {
        try {
            return (ClosedTransactionMetadata) LAST_CLOSED.invoke(ids);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static long oldestFile(LogFile files) {
        return files.getLogRangeInfo().lowestVersion();
    }

    static Supplier<LogEntryReader> logParsers(DependencyResolver of) {
        CommandReaderFactory commands = commands(of);
        BinarySupportedKernelVersions versions = versions(of);
        return () -> new VersionAwareLogEntryReader(commands, versions, EmptyMemoryTracker.INSTANCE);
    }

    static LogPruning pruning(DependencyResolver of, Config policy) {
        return new LogPruningImpl(of.resolveDependency(FileSystemAbstraction.class),
                of.resolveDependency(LogFiles.class), of.resolveDependency(LogService.class).getInternalLogProvider(),
                new LogPruneStrategyFactory(), Clock.systemUTC(), policy, new ReentrantLock(),
                of.resolveDependency(TransactionIdStore.class), commands(of), versions(of),
                EmptyMemoryTracker.INSTANCE);
    }

    private static CommandReaderFactory commands(DependencyResolver of) {
        return of.resolveDependency(StorageEngineFactory.class).commandReaderFactory();
    }

    private static BinarySupportedKernelVersions versions(DependencyResolver of) {
        return new BinarySupportedKernelVersions(of.resolveDependency(Config.class));
    }
}
