package weir.port;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.neo4j.collection.diffset.LongDiffSets;
import org.neo4j.graphdb.ExecutionPlanDescription;
import org.neo4j.graphdb.Result;
import org.neo4j.internal.helpers.collection.Iterables;
import org.neo4j.internal.kernel.api.security.LoginContext;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.api.txstate.TransactionState;
import org.neo4j.kernel.api.txstate.TxStateHolder;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;
import org.neo4j.storageengine.api.enrichment.EnrichmentMode;
import org.neo4j.storageengine.api.txstate.NodeState;
import org.neo4j.storageengine.api.txstate.RelationshipState;
import org.neo4j.values.storable.Value;
import org.neo4j.values.virtual.MapValue;

/** The transactions of the sinks' writers (see sink/writer.c), and the templates that run in them. */
final class Writers {
    /** The failed item of a commit that did not reach the log. */
    private static final int REFUSED = 0;

    /** One that has joined a procedure's has no transaction of its own, and may be inside a template's `outer`. */
    private record
            Open(long writer, InternalTransaction transaction, Batch batch, Map<String, Object> metadata, Open outer) {}

    private final Database database;
    private final Capture capture;
    private final ThreadLocal<Open> current = new ThreadLocal<>();
    private final ThreadLocal<Queries> query = ThreadLocal.withInitial(Queries::new);
    private final Map<Long, InternalTransaction> byWriter = new ConcurrentHashMap<>();

    Writers(Database database, Capture capture) {
        this.database = database;
        this.capture = capture;
    }

    void answer(Port.Request request, ByteBuffer in, Wire out) throws Exception {
        switch (request) {
        case EXPLAIN -> explain(Wire.getString(in), out);
        case TERMINATE -> terminate(in.getLong());
        case OPEN_TRANSACTIONS -> Queries.putOpenTransactions(database, out);
        case BEGIN -> begin(in, out);
        case JOIN -> join(out);
        case NEIGHBOURS -> Neighbours.answer(current.get().batch, in, out);
        case RUN -> run(in);
        case READ_ROWS -> query.get().read(current.get().transaction, in, out);
        case FIND -> new Finder(batch(in), in).answer(out);
        case FIND_BETWEEN -> batch(in).findBetween(in, out);
        case INSPECT -> batch(in).inspect(in.get() != 0, in.getLong(), out);
        case WRITE -> new Writes(batch(in), in).apply(out);
        case TALLY -> tally(out);
        case COMMIT -> commit(out);
        case ROLLBACK -> end();
        default -> throw new UnsupportedOperationException(request.name());
        }
    }

    private InternalTransaction newTransaction() {
        return database.getDatabaseAPI().beginTransaction(KernelTransaction.Type.EXPLICIT, LoginContext.AUTH_DISABLED);
    }

    private void explain(String query, Wire out) {
        try (InternalTransaction transaction = newTransaction();
                Result result = transaction.execute("EXPLAIN " + query)) {
            putPlan(result.getExecutionPlanDescription(), out);
        }
    }

    private static void putPlan(ExecutionPlanDescription operator, Wire out) {
        out.putString(operator.getName()).putString(operator.getArguments().getOrDefault("Details", "").toString());
        operator.getChildren().forEach(child -> putPlan(child, out));
    }

    private void terminate(long writer) {
        InternalTransaction transaction = byWriter.get(writer);
        if (transaction != null) {
            transaction.terminate();
        }
    }

    private void begin(ByteBuffer in, Wire out) throws Exception {
        long writer = in.getLong();
        boolean listsIndexes = in.get() != 0;
        Map<String, Object> metadata = new HashMap<>();
        ((MapValue) Wire.getValue(in)).foreach((name, value) -> metadata.put(name, ((Value) value).asObject()));
        InternalTransaction transaction = newTransaction();
        Batch batch = new Batch(database, transaction.kernelTransaction());
        current.set(new Open(writer, transaction, batch, metadata, null));
        byWriter.put(writer, transaction);
        if (listsIndexes) {
            batch.listIndexes(out);
        }
    }

    private void join(Wire out) throws Exception {
        KernelTransaction caller = Procedure.CALLER.get();
        InternalTransaction own = caller == null ? newTransaction() : null;
        Batch batch = new Batch(database, caller == null ? own.kernelTransaction() : caller);
        current.set(new Open(0, own, batch, Map.of(), current.get()));
        try {
            batch.listIndexes(out);
        } catch (Exception failure) {
            end();
            throw failure;
        }
    }

    private Batch batch(ByteBuffer in) {
        return current.get().batch.learnNames(in);
    }

    private void run(ByteBuffer in) {
        String query = Wire.getString(in);
        String name = Wire.getString(in);
        Events unwound = new Events(in);
        Map<String, Object> parameters = new HashMap<>(Map.of(name, unwound));
        while (in.hasRemaining()) {
            parameters.put(Wire.getString(in), new Events(in));
        }
        try (Result result = current.get().transaction.execute(query, parameters)) {
            result.accept(row -> true);
        } catch (RuntimeException failure) {
            throw new Port.Failure(unwound.lastTaken, failure);
        }
    }

    private void tally(Wire out) {
        TransactionState state = ((TxStateHolder) current.get().transaction.kernelTransaction()).txState();
        putTally(state.addedAndRemovedNodes(),
                Iterables.stream(state.modifiedNodes())
                        .filter(node -> node.hasPropertyChanges() || !node.labelDiffSets().isEmpty())
                        .mapToLong(NodeState::getId),
                out);
        putTally(state.addedAndRemovedRelationships(),
                Iterables.stream(state.modifiedRelationships())
                        .filter(RelationshipState::hasPropertyChanges)
                        .mapToLong(RelationshipState::getId),
                out);
    }

    private static void putTally(LongDiffSets ids, LongStream modified, Wire out) {
        out.putLong(ids.getAdded().size()).putLong(ids.getRemoved().size());
        out.putLong(modified.filter(id -> !ids.isAdded(id) && !ids.isRemoved(id)).count());
    }

    private void commit(Wire out) {
        Open open = current.get();
        BooleanSupplier enriched = () -> false;
        try (LeanCommit lean = new LeanCommit(open.batch.kernel, database.getDependencyResolver(), capture)) {
            open.batch.close();
            enriched = Metadata.attach(open.transaction.kernelTransaction(), open.metadata);
            lean.interpose();
            open.transaction.commit();
        } catch (RuntimeException failure) {
            boolean refused = capture.mode() != EnrichmentMode.OFF && !enriched.getAsBoolean();
            throw new Port.Failure(refused ? REFUSED : -1, failure);
        } finally {
            end();
        }
        out.putBoolean(capture.mode() != EnrichmentMode.OFF && enriched.getAsBoolean());
    }

    private void end() {
        Open open = current.get();
        if (open == null) {
            return;
        }
        current.set(open.outer);
        byWriter.remove(open.writer);
        try {
            open.batch.close();
        } finally {
            if (open.transaction != null) {
                open.transaction.close();
            }
        }
    }
}
