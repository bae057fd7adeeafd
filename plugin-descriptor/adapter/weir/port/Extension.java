package weir.port;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.neo4j.common.DependencyResolver;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.graphdb.event.DatabaseEventContext;
import org.neo4j.graphdb.event.DatabaseEventListenerAdapter;
import org.neo4j.internal.kernel.api.exceptions.ProcedureException;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.api.procedure.GlobalProcedures;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;
import org.neo4j.kernel.lifecycle.Lifecycle;
import org.neo4j.kernel.monitoring.DatabaseEventListeners;
import org.neo4j.logging.Log;
import org.neo4j.logging.internal.LogService;
import org.neo4j.storageengine.api.enrichment.ApplyEnrichmentStrategy;
import org.neo4j.storageengine.api.enrichment.EnrichmentMode;
import weir.WeirFactory;

/** Weir's life in one database. Nothing here may throw into Neo4j's start, which would keep the database down. */
public final class Extension extends DatabaseEventListenerAdapter implements Lifecycle, ApplyEnrichmentStrategy {
    private static final Map<String, Extension> BY_DATABASE = new ConcurrentHashMap<>();
    private static boolean installed;
    private static volatile String installFailure;

    final Log log;
    final Map<KernelTransaction, UserTransaction> transactions = new ConcurrentHashMap<>();
    private final Database database;
    private final DependencyResolver dependencies;
    private final String name;
    private final Path home;
    private final Capture capture;
    private volatile Engine engine;
    private volatile String absence = "the database is starting";

    public Extension(Database database) {
        this.database = database;
        dependencies = database.getDependencyResolver();
        name = database.getNamedDatabaseId().name();
        log = dependencies.resolveDependency(LogService.class).getUserLog(WeirFactory.class);
        home = database.getConfig().get(GraphDatabaseSettings.data_directory).resolve("weir");
        capture = new Capture(database, () -> engine);
    }

    static Extension of(String database) throws ProcedureException {
        Extension extension = BY_DATABASE.get(database);
        if (extension == null) {
            throw new Errors.CallFailed("Weir does not run in the database " + database + ".", true);
        }
        return extension;
    }

    Engine engine() throws ProcedureException {
        Engine running = engine;
        if (running == null) {
            throw new Errors.CallFailed("Weir is off: " + absence, false);
        }
        return running;
    }

    UserTransaction join(Engine running, InternalTransaction transaction) {
        UserTransaction joined = transactions.get(transaction.kernelTransaction());
        return joined != null ? joined : new UserTransaction(this, running, transaction);
    }

    @Override
    public EnrichmentMode check() {
        return capture.mode();
    }

    @Override
    public void init() {
        try {
            // Capture fails closed: whatever goes wrong from here on, the changes wait in the log.
            if (!Files.notExists(home.resolve(name))) {
                capture.resume();
            }
            BY_DATABASE.put(name, this);
            dependencies.resolveDependency(DatabaseEventListeners.class).registerDatabaseEventListener(this);
            install(home.resolve(".native"), dependencies.resolveDependency(GlobalProcedures.class));
        } catch (ProcedureException clash) {
            installFailure = "another plugin, such as Neo4j Streams, has taken its names: " + clash.getMessage();
        } catch (RuntimeException | LinkageError e) {
            installFailure = "it does not work with this release of Neo4j: " + e;
        }
        if (installFailure != null) {
            reportOff(installFailure);
        }
    }

    private static synchronized void install(Path libraries, GlobalProcedures registry) throws ProcedureException {
        if (!installed) {
            installed = true;
            installFailure = NativeLibrary.load(libraries);
            if (installFailure == null) {
                Procedure.registerAll(registry);
            } else {
                registry.register(new OffStatus("Weir is off: " + installFailure));
            }
        }
    }

    /** The first moment at which transactions can run. Neo4j opens its ports only after it. */
    @Override
    public void databaseStart(DatabaseEventContext event) {
        if (!event.getDatabaseName().equals(name) || installFailure != null) {
            return;
        }
        try {
            if (dependencies.resolveDependency(ApplyEnrichmentStrategy.class) != this) {
                reportOff("another plugin controls the enrichment of the transaction log");
                return;
            }
            String id = database.getNamedDatabaseId().databaseId().uuid().toString();
            Path configuration = Line.configurationFolder(database.getConfig());
            engine = new Engine(new Port(database, log, capture), name, id, configuration, home.resolve(name));
            Http.mount(() -> engine);
        } catch (RuntimeException | LinkageError e) {
            reportOff("it could not start: " + e);
        }
    }

    /** Precedes the kernel's stop. Capture stays on for the commits that are still under way. */
    @Override
    public void databaseShutdown(DatabaseEventContext event) {
        if (event.getDatabaseName().equals(name)) {
            stop();
        }
    }

    @Override
    public void start() {
    }

    @Override
    public void stop() {
        Engine running = engine;
        if (running != null) {
            absence = "the database is stopping";
            engine = null;
            running.stop(running.handle);
        }
    }

    /** The hold on the log stays, since the last checkpoint may be yet to come. */
    @Override
    public void shutdown() {
        if (BY_DATABASE.remove(name, this)) {
            dependencies.resolveDependency(DatabaseEventListeners.class).unregisterDatabaseEventListener(this);
        }
    }

    private void reportOff(String reason) {
        absence = reason;
        String held = check() == EnrichmentMode.OFF
                ? ""
                : ". Changes are kept in the transaction log, which is not pruned until Weir runs again";
        log.error("Weir is off: " + reason + held);
    }
}
