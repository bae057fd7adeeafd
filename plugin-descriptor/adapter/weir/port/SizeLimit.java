package weir.port;

import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.memory.LimitedMemoryTracker;
import org.neo4j.memory.LocalMemoryTracker;

/** Enrichment's sizes are unchecked 32-bit integers, and a log entry with one that overflowed could not be read. */
final class SizeLimit {
    private static final long MIB = 1 << 20;
    private static final long LIMIT = Math.min(Long.getLong("weir.transaction.limit.mib", 2000), 2000) * MIB;

    private SizeLimit() {
    }

    static void impose(KernelTransaction transaction) {
        long used = transaction.memoryTracker().estimatedHeapMemory();
        if (used > LIMIT) {
            throw new IllegalStateException("This transaction is too large for Weir's change capture: it takes "
                    + used / MIB + " MiB, and the limit is " + LIMIT / MIB
                    + " MiB. Split it, for example with CALL { ... } IN TRANSACTIONS.");
        }
        // A small change to entities that are large has a large enrichment, which is counted as it is built.
        setLimit(transaction, used + transaction.memoryTracker().usedNativeMemory() + LIMIT);
    }

    /** Neo4j reuses the tracker for later transactions. */
    static void lift(KernelTransaction transaction) {
        setLimit(transaction, LocalMemoryTracker.NO_LIMIT);
    }

    private static void setLimit(KernelTransaction transaction, long bytes) {
        if (transaction.memoryTracker() instanceof LimitedMemoryTracker tracker) {
            tracker.setLimit(bytes);
        }
    }
}
