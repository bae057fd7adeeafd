package weir.port;

import static org.neo4j.configuration.GraphDatabaseSettings.keep_logical_logs;

import java.io.IOException;
import java.util.Map;
import org.neo4j.common.DependencyResolver;
import org.neo4j.configuration.Config;
import org.neo4j.configuration.GraphDatabaseInternalSettings;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.graphdb.Resource;
import org.neo4j.graphdb.config.Setting;
import org.neo4j.kernel.impl.transaction.log.checkpoint.CheckPointer;
import org.neo4j.kernel.impl.transaction.log.checkpoint.StoreCopyCheckPointMutex;
import org.neo4j.kernel.impl.transaction.log.files.LogFiles;
import org.neo4j.kernel.impl.transaction.log.pruning.LogPruning;
import org.neo4j.kernel.internal.GraphDatabaseAPI;

/** Neo4j's pruning has no hook. So Weir tells Neo4j to keep all, and applies the operator's policy itself. */
final class Retention {
    private static final String KEEP_ALL = "keep_all";
    private static final Setting<Integer> CHECKPOINT_FILES =
            GraphDatabaseInternalSettings.checkpoint_logical_log_keep_threshold;

    /** Prunes one database's log. Like Neo4j, it looks once for each checkpoint, unless the hold moves. */
    private final class Pruner {
        private Object checkpointSeen;
        private long holdSeen;

        void prune(DependencyResolver of, long hold) throws IOException {
            Object checkpoint = of.resolveDependency(CheckPointer.class).latestCheckPointInfo();
            if (checkpoint == checkpointSeen && hold == holdSeen) {
                return;
            }
            // A checkpoint that is still being written could yet be lost.
            try (Resource noCheckpoint = of.resolveDependency(StoreCopyCheckPointMutex.class).tryCheckPoint()) {
                if (noCheckpoint != null) {
                    pruneBefore(of, hold);
                    checkpointSeen = checkpoint;
                    holdSeen = hold;
                }
            }
        }

        private void pruneBefore(DependencyResolver of, long hold) throws IOException {
            var checkpoint = of.resolveDependency(LogFiles.class).getCheckpointFile().findLatestCheckpoint();
            long needed = checkpoint.map(c -> c.oldestNotVisibleTransactionLogPosition().getLogVersion()).orElse(0L);
            Config operators =
                    Config.defaults(Map.of(keep_logical_logs, policy, CHECKPOINT_FILES, config.get(CHECKPOINT_FILES)));
            LogPruning pruning = Line.pruning(of, operators);
            if (pruning.mightHaveLogsToPrune(Math.min(hold, needed))) {
                pruning.pruneLogs(Math.min(hold, needed));
            }
        }
    }

    private final DependencyResolver dependencies;
    private final Config config;
    private final Pruner ownLog = new Pruner(), systemLog = new Pruner();
    private String policy; // the operator's, while the log is held

    Retention(DependencyResolver dependencies, Config config) {
        this.dependencies = dependencies;
        this.config = config;
    }

    synchronized void hold() {
        if (policy == null) {
            policy = config.get(keep_logical_logs);
            config.setDynamic(keep_logical_logs, KEEP_ALL, "Weir");
        }
    }

    synchronized void release() {
        if (policy != null) {
            config.setDynamic(keep_logical_logs, policy, "Weir");
            policy = null;
        }
    }

    /** The setting is the whole server's, so the system database's log is held as well. */
    synchronized void prune(long hold) throws IOException {
        if (policy != null) {
            ownLog.prune(dependencies, hold);
            var system = dependencies.resolveDependency(DatabaseManagementService.class)
                                 .database(GraphDatabaseSettings.SYSTEM_DATABASE_NAME);
            systemLog.prune(((GraphDatabaseAPI) system).getDependencyResolver(), Long.MAX_VALUE);
        }
    }
}
