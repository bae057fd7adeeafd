package weir.port;

import java.nio.file.Path;
import java.time.Clock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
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
    private Line() {
    }

    static Path configurationFolder(Config config) {
        return config.get(GraphDatabaseSettings.configuration_directory);
    }

    static ClosedTransactionMetadata lastClosed(TransactionIdStore ids) {
        return ids.getHighestGapFreeClosedTransaction();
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
