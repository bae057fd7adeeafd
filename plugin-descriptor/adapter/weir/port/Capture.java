package weir.port;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.neo4j.common.DependencyResolver;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Transaction;
import org.neo4j.graphdb.event.TransactionData;
import org.neo4j.graphdb.event.TransactionEventListenerAdapter;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.api.KernelTransactionHandle;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.impl.api.KernelTransactions;
import org.neo4j.kernel.impl.api.TransactionIdSequence;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;
import org.neo4j.kernel.internal.event.GlobalTransactionEventListeners;
import org.neo4j.storageengine.api.enrichment.EnrichmentMode;

/** Switches enrichment, and listens to commits for as long as it is on. */
final class Capture extends TransactionEventListenerAdapter<KernelTransaction> {
    /** The values of weir_capture. */
    static final int OFF = 0, METADATA = 1, FULL = 2;

    private static final EnrichmentMode[] MODES = {EnrichmentMode.OFF, EnrichmentMode.DIFF, EnrichmentMode.FULL};
    private static final long SWITCH_SECONDS = 30;

    final Retention retention;
    private final Database database;
    private final DependencyResolver dependencies;
    private final GlobalTransactionEventListeners listeners;
    private final Supplier<Engine> engine;
    private volatile EnrichmentMode mode = EnrichmentMode.OFF;
    /** The newest transaction that began while capture was off. It has not kept what enrichment needs. */
    private volatile long lastUncaptured;

    Capture(Database database, Supplier<Engine> engine) {
        this.database = database;
        this.engine = engine;
        dependencies = database.getDependencyResolver();
        listeners = dependencies.resolveDependency(GlobalTransactionEventListeners.class);
        retention = new Retention(dependencies, database.getConfig());
    }

    EnrichmentMode mode() {
        return mode;
    }

    /** Before recovery, when there is no transaction to wait for. */
    synchronized void resume() {
        listen();
        mode = EnrichmentMode.FULL;
    }

    synchronized void set(int capture) throws InterruptedException {
        if (capture == OFF) {
            switchOff();
        } else if (mode == EnrichmentMode.OFF) {
            switchOn(MODES[capture]);
        } else {
            mode = MODES[capture];
        }
    }

    private void switchOff() {
        if (mode != EnrichmentMode.OFF) {
            mode = EnrichmentMode.OFF;
            stopListening();
        }
    }

    private void switchOn(EnrichmentMode wanted) throws InterruptedException {
        lastUncaptured = Long.MAX_VALUE;
        listen();
        try {
            awaitCommitsUnderWay();
            mode = wanted;
            lastUncaptured = dependencies.resolveDependency(TransactionIdSequence.class).currentValue();
        } finally {
            if (mode == EnrichmentMode.OFF) {
                stopListening();
            }
        }
    }

    private void listen() {
        retention.hold();
        listeners.registerTransactionEventListener(database.getNamedDatabaseId().name(), this);
    }

    private void stopListening() {
        listeners.unregisterTransactionEventListener(database.getNamedDatabaseId().name(), this);
        retention.release();
    }

    /** They may have passed the listeners before this one was among them. */
    private void awaitCommitsUnderWay() throws InterruptedException {
        KernelTransaction own = Procedure.CALLER.get();
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(SWITCH_SECONDS);
        for (KernelTransactionHandle other :
                dependencies.resolveDependency(KernelTransactions.class).executingTransactions()) {
            while (other.isClosing() && !other.isUnderlyingTransaction(own)) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IllegalStateException(
                            "cannot switch capture on while " + other.getUserTransactionName() + " is committing");
                }
                Thread.sleep(1);
            }
        }
    }

    @Override
    public KernelTransaction beforeCommit(TransactionData data, Transaction user, GraphDatabaseService service) {
        // Only Neo4j's own kernel transactions, such as an upgrade's, have no user's side.
        if (user == null) {
            return null;
        }
        KernelTransaction transaction = ((InternalTransaction) user).kernelTransaction();
        if (transaction.getTransactionSequenceNumber() <= lastUncaptured) {
            throw new Errors.TryAgain("Weir's change capture was switched on during this transaction. Run it again.");
        }
        Engine running = engine.get();
        try {
            if (running != null) {
                running.admit(running.handle);
            }
        } catch (Native.Failure refusal) {
            throw new Errors.TryAgain(refusal.getMessage());
        }
        Metadata.discardForgedKeys(transaction);
        SizeLimit.impose(transaction);
        return transaction;
    }

    @Override
    public void afterCommit(TransactionData data, KernelTransaction transaction, GraphDatabaseService service) {
        afterRollback(data, transaction, service);
        Engine running = engine.get();
        if (running != null) {
            running.committed(running.handle);
        }
    }

    @Override
    public void afterRollback(TransactionData data, KernelTransaction transaction, GraphDatabaseService service) {
        if (transaction != null) {
            SizeLimit.lift(transaction);
        }
    }
}
