package weir.port;

import java.util.ArrayList;
import java.util.List;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;
import org.neo4j.storageengine.api.enrichment.EnrichmentMode;

/**
 * Ties a weir_transaction to the end of a Neo4j transaction, which listeners are not told of if it only reads.
 *
 * <p>A closeable on the transaction runs just before its end, and one on its statement just after. The statement is
 * taken only at that point, since holding it would keep the clock and the resources of one query for the next.
 */
final class UserTransaction {
    /** The values of weir_ending. */
    private static final int ROLLED_BACK = 0, COMMITTED = 1, COMMITTED_WITH_LOG = 2;

    private final Engine engine;
    private final List<Rows> streams = new ArrayList<>();
    private final Extension extension;
    private final KernelTransaction kernel;
    private long handle;
    private boolean allInEnrichment;

    UserTransaction(Extension extension, Engine engine, InternalTransaction transaction) {
        this.extension = extension;
        this.engine = engine;
        kernel = transaction.kernelTransaction();
        handle = engine.newTransaction(engine.handle);
        extension.transactions.put(kernel, this);
        if (kernel.isClosing()) {
            beforeEnd(); // a trigger is calling
        } else {
            transaction.registerCloseableResource(this::beforeEnd);
        }
    }

    /** For a call, which may add messages. */
    long use() {
        if (handle == 0) {
            throw new IllegalStateException("the transaction has ended");
        }
        allInEnrichment = false;
        return handle;
    }

    /** A stream must be closed before its transaction ends. */
    void adopt(Rows stream) {
        streams.removeIf(earlier -> !earlier.isStreaming());
        streams.add(stream);
    }

    private void beforeEnd() {
        try {
            Metadata.attachMessages(kernel, this::messagesForEnrichment);
            kernel.acquireStatement().registerCloseableResource(() -> end(ending()));
        } catch (RuntimeException terminatedOrClosed) {
            end(ROLLED_BACK);
            if (!kernel.isTerminated() && kernel.isOpen()) {
                throw terminatedOrClosed;
            }
        }
    }

    private byte[] messagesForEnrichment() {
        allInEnrichment = extension.check() != EnrichmentMode.OFF;
        return handle == 0 ? new byte[0] : engine.messages(handle);
    }

    /** Only a commit gives an id, and only a positive one is in the log. isCommitted() merely tells the wish. */
    private int ending() {
        try {
            return kernel.getTransactionId() > 0 && allInEnrichment ? COMMITTED_WITH_LOG : COMMITTED;
        } catch (IllegalStateException noId) {
            return ROLLED_BACK;
        }
    }

    private void end(int ending) {
        streams.forEach(Rows::close);
        extension.transactions.remove(kernel, this);
        long ended = handle;
        handle = 0;
        try {
            engine.endTransaction(ended, ending);
        } catch (Native.Failure failure) {
            // Neo4j now skips the listeners, and gives the client a message that does not name the cause.
            SizeLimit.lift(kernel);
            extension.log.error("Weir: a commit was reported as failed: " + failure.getMessage());
            throw failure;
        }
    }
}
