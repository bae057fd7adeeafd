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
import org.neo4j.internal.kernel.api.NodeCursor;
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
import org.neo4j.storageengine.api.RelationshipSelection;
import org.neo4j.storageengine.api.StorageEngineFactory;
import org.neo4j.storageengine.api.TransactionIdStore;

/** What is peculiar to Neo4j 2026. */
final class Line {
    /** Early in the year, the first had another name and the second another result. */
    private static final Method LAST_CLOSED =
            find(TransactionIdStore.class, "get(Last|HighestGapFree)ClosedTransaction");
    private static final Method DEGREE = find(NodeCursor.class, "degree");

    private Line() {
    }

    static Path configurationFolder(Config config) {
        return config.get(GraphDatabaseSettings.configuration_directory);
    }

    static ClosedTransactionMetadata lastClosed(TransactionIdStore ids) {
        return (ClosedTransactionMetadata) call(LAST_CLOSED, ids);
    }

    static long degree(NodeCursor node, RelationshipSelection selection) {
        return ((Number) call(DEGREE, node, selection)).longValue();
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

    private static Method find(Class<?> type, String name) {
        return Stream.of(type.getMethods()).filter(method -> method.getName().matches(name)).findAny().orElseThrow();
    }

    private static Object call(Method method, Object target, Object... arguments) {
        try {
            return method.invoke(target, arguments);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static CommandReaderFactory commands(DependencyResolver of) {
        return of.resolveDependency(StorageEngineFactory.class).commandReaderFactory();
    }

    private static BinarySupportedKernelVersions versions(DependencyResolver of) {
        return new BinarySupportedKernelVersions(of.resolveDependency(Config.class));
    }
}
