package weir.port;

import java.nio.file.Path;
import java.time.Clock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
import org.neo4j.storageengine.api.ClosedTransactionMetadata;
import org.neo4j.storageengine.api.CommandReaderFactory;
import org.neo4j.storageengine.api.RelationshipSelection;
import org.neo4j.storageengine.api.StorageEngineFactory;
import org.neo4j.storageengine.api.TransactionIdStore;

/** What is peculiar to Neo4j 5.26. */
final class Line {
    private Line() {
    }

    /** This line keeps no record of the folder that its launcher named. */
    static Path configurationFolder(Config config) {
        Matcher option = Pattern.compile(" --config-dir[= ](.+?)(?: --[a-z]| -c |$)")
                                 .matcher(System.getProperty("sun.java.command", ""));
        String folder = option.find() ? option.group(1) : System.getenv("NEO4J_CONF");
        return folder != null ? Path.of(folder).toAbsolutePath()
                              : config.get(GraphDatabaseSettings.neo4j_home).resolve("conf");
    }

    static ClosedTransactionMetadata lastClosed(TransactionIdStore ids) {
        return ids.getLastClosedTransaction();
    }

    static long degree(NodeCursor node, RelationshipSelection selection) {
        return node.degree(selection);
    }

    static long oldestFile(LogFile files) {
        return files.getLowestLogVersion();
    }

    static Supplier<LogEntryReader> logParsers(DependencyResolver of) {
        CommandReaderFactory commands = of.resolveDependency(StorageEngineFactory.class).commandReaderFactory();
        var versions = new BinarySupportedKernelVersions(of.resolveDependency(Config.class));
        return () -> new VersionAwareLogEntryReader(commands, versions);
    }

    static LogPruning pruning(DependencyResolver of, Config policy) {
        return new LogPruningImpl(of.resolveDependency(FileSystemAbstraction.class),
                of.resolveDependency(LogFiles.class), of.resolveDependency(LogService.class).getInternalLogProvider(),
                new LogPruneStrategyFactory(), Clock.systemUTC(), policy, new ReentrantLock());
    }
}
