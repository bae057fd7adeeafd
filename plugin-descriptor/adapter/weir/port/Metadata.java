package weir.port;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.neo4j.kernel.api.KernelTransaction;

/** A transaction's metadata with keys of Weir's own, which come first (see core/log.h). No client can make one. */
@SuppressWarnings("serial")
final class Metadata extends LinkedHashMap<String, Object> {
    private static final String PREFIX = "weir.", MESSAGES = "weir.messages";

    private final Thread committer = Thread.currentThread();
    private Supplier<byte[]> messages;
    private AtomicBoolean written = new AtomicBoolean();

    /**
     * To be called just before the commit, since a query can replace the metadata. The result tells whether Neo4j has
     * got as far as writing it into an enrichment.
     */
    static BooleanSupplier attach(KernelTransaction transaction, Map<String, ?> own) {
        return replace(transaction, own).written::get;
    }

    /** The bytes are fetched only as Neo4j writes the enrichment, so that what a trigger publishes is among them. */
    static void attachMessages(KernelTransaction transaction, Supplier<byte[]> messages) {
        replace(transaction, Map.of(MESSAGES, new byte[0])).messages = messages;
    }

    static void discardForgedKeys(KernelTransaction transaction) {
        Map<String, Object> present = transaction.getMetaData();
        if (!present.isEmpty() && !(present instanceof Metadata)) {
            replace(transaction, Map.of());
        }
    }

    private static Metadata replace(KernelTransaction transaction, Map<String, ?> own) {
        Map<String, Object> present = transaction.getMetaData();
        Metadata merged = new Metadata();
        merged.putAll(own);
        for (Map.Entry<String, Object> entry : present.entrySet()) {
            if (present instanceof Metadata || !entry.getKey().regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
                merged.putIfAbsent(entry.getKey(), entry.getValue());
            }
        }
        if (present instanceof Metadata earlier) {
            merged.messages = earlier.messages;
            merged.written = earlier.written;
        }
        transaction.setMetaData(merged);
        return merged;
    }

    @Override
    public void forEach(BiConsumer<? super String, ? super Object> action) {
        boolean fetch = messages != null && Thread.currentThread() == committer;
        written.compareAndSet(false, Thread.currentThread() == committer);
        super.forEach((key, value) -> action.accept(key, fetch && key.equals(MESSAGES) ? messages.get() : value));
    }
}
