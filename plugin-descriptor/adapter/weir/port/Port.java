package weir.port;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.neo4j.graphdb.QueryExecutionException;
import org.neo4j.kernel.api.exceptions.Status;
import org.neo4j.kernel.database.Database;
import org.neo4j.logging.Log;

/** Answers the requests of core/graph.h for one database, on whichever thread makes them. */
final class Port {
    /** In the order of weir_graph_request. */
    enum Request {
        REPORT,
        SET_CAPTURE,
        LOG_END,
        LOG_START,
        LOG_FIND,
        LOG_READ,
        LOG_BACKLOG,
        LOG_PRUNE,
        TOKEN,
        CONSTRAINTS,
        READ_KEYS,
        READ_ENTITIES,
        SET_FUNCTION,
        SET_GAUGES,
        EXPLAIN,
        TERMINATE,
        OPEN_TRANSACTIONS,
        BEGIN,
        JOIN,
        NEIGHBOURS,
        RUN,
        READ_ROWS,
        FIND,
        FIND_BETWEEN,
        INSPECT,
        WRITE,
        TALLY,
        COMMIT,
        ROLLBACK
    }

    /** Adds to a failure what core/graph.c cannot learn from its cause. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final String status;
        private final int item;

        /** With a status of Weir's own, such as "Weir.Fatal". */
        Failure(String status, String message) {
            super(message);
            this.status = status;
            item = -1;
        }

        /** With the index of the item that was being worked on. */
        Failure(int item, Throwable cause) {
            super(messageOf(cause), cause);
            status = "";
            this.item = item;
        }
    }

    private static final Request[] REQUESTS = Request.values();
    private static final int MAX_CAUSES = 20;

    private final Database database;
    private final Log log;
    private final Capture capture;
    private final Gauges gauges = new Gauges();
    private final Store store;
    private final TransactionLog transactionLog;
    private final Writers writers;

    Port(Database database, Log log, Capture capture) {
        this.database = database;
        this.log = log;
        this.capture = capture;
        store = new Store(database);
        transactionLog = new TransactionLog(database, store);
        writers = new Writers(database, capture);
    }

    /** Called from C. Returns null, or the reply that tells of a failure. */
    byte[] invoke(int request, ByteBuffer in, long reply) {
        try (Wire out = Wire.borrow()) {
            answer(REQUESTS[request], in.order(ByteOrder.LITTLE_ENDIAN), out, reply);
            out.moveTo(reply);
            return null;
        } catch (Throwable failure) {
            return describe(failure);
        }
    }

    private void answer(Request request, ByteBuffer in, Wire out, long reply) throws Exception {
        switch (request) {
        case REPORT -> report(in.get(), Wire.getString(in));
        case SET_CAPTURE -> capture.set(in.get());
        case LOG_END -> transactionLog.end(out);
        case LOG_START -> transactionLog.start(out);
        case LOG_FIND -> transactionLog.find(in.getLong(), out);
        case LOG_READ -> transactionLog.read(in, out, reply);
        case LOG_BACKLOG -> transactionLog.backlog(in, out);
        case LOG_PRUNE -> capture.retention.prune(in.getLong());
        case TOKEN -> store.token(in.get(), in.getInt(), out);
        case CONSTRAINTS -> store.constraints(out);
        case READ_KEYS -> store.readKeys(in, out);
        case READ_ENTITIES -> store.readEntities(in, out);
        case SET_FUNCTION -> NativeFunction.set(database, in);
        case SET_GAUGES -> gauges.set(in);
        default -> writers.answer(request, in, out);
        }
    }

    private void report(int severity, String line) {
        switch (severity) {
        case 0 -> log.info("Weir: " + line);
        case 1 -> log.warn("Weir: " + line);
        default -> log.error("Weir: " + line);
        }
    }

    private static byte[] describe(Throwable failure) {
        StringBuilder statuses = new StringBuilder();
        int item = -1;
        Throwable cause = failure;
        for (int i = 0; cause != null && i < MAX_CAUSES; i++, cause = cause.getCause()) {
            for (Class<?> type = cause.getClass(); type != Throwable.class; type = type.getSuperclass()) {
                statuses.append(type.getName()).append(' ');
            }
            if (cause instanceof Errors.CallFailed call && !call.blamesInput) {
                statuses.append(Status.Transaction.Outdated.code().serialize()).append(' ');
            } else if (cause instanceof Status.HasStatus known && known.status() != null) {
                statuses.append(known.status().code().serialize()).append(' ');
            } else if (cause instanceof QueryExecutionException query) {
                statuses.append(query.getStatusCode()).append(' ');
            } else if (cause instanceof Failure own) {
                statuses.append(own.status).append(' ');
                item = Math.max(item, own.item);
            }
        }
        try (Wire out = Wire.borrow()) {
            out.putString(statuses.toString()).putString(messageOf(failure)).putInt(item);
            return Arrays.copyOf(out.array(), out.size());
        }
    }

    private static String messageOf(Throwable failure) {
        return failure.getMessage() == null ? failure.toString() : failure.getMessage();
    }
}
