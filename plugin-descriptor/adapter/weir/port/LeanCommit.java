package weir.port;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.neo4j.common.DependencyResolver;
import org.neo4j.dbms.identity.ServerIdentity;
import org.neo4j.kernel.KernelVersion;
import org.neo4j.kernel.KernelVersionProvider;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.api.database.enrichment.ValuesWriter;
import org.neo4j.kernel.impl.api.KernelTransactionImplementation;
import org.neo4j.kernel.impl.constraints.ConstraintSemantics;
import org.neo4j.kernel.impl.constraints.StandardConstraintSemantics;
import org.neo4j.kernel.impl.util.ValueUtils;
import org.neo4j.memory.EmptyMemoryTracker;
import org.neo4j.storageengine.api.StorageCommand;
import org.neo4j.storageengine.api.StorageEngine;
import org.neo4j.storageengine.api.TransactionIdStore;
import org.neo4j.storageengine.api.enrichment.CaptureMode;
import org.neo4j.storageengine.api.enrichment.Enrichment;
import org.neo4j.storageengine.api.enrichment.EnrichmentMode;
import org.neo4j.storageengine.api.enrichment.TxMetadata;
import org.neo4j.storageengine.api.enrichment.WriteEnrichmentChannel;
import org.neo4j.storageengine.api.txstate.TxStateVisitor;

/**
 * While no source runs, a sink's log entry needs its metadata and nothing else, but Neo4j writes that only along with
 * a copy of every change. So, for one commit, this stands between the transaction and its storage engine, leaves the
 * copying out and adds an enrichment that has no entities. Wherever Neo4j is not as expected, it stands aside.
 */
final class LeanCommit implements InvocationHandler, AutoCloseable {
    private static final Field ENGINE = findEngine();

    private final KernelTransaction transaction;
    private final DependencyResolver dependencies;
    private final Capture capture;
    private final StorageEngine engine;
    private final KernelVersion version;
    private final Thread committer = Thread.currentThread();
    private boolean interposed;

    LeanCommit(KernelTransaction transaction, DependencyResolver dependencies, Capture capture) {
        this.transaction = transaction;
        this.dependencies = dependencies;
        this.capture = capture;
        engine = dependencies.resolveDependency(StorageEngine.class);
        version = dependencies.resolveDependency(KernelVersionProvider.class).kernelVersion();
    }

    /** The visitor that copies also checks the constraints of other editions, so there it must stay. */
    private static Field findEngine() {
        try {
            Field field = KernelTransactionImplementation.class.getDeclaredField("storageEngine");
            field.setAccessible(true);
            boolean community =
                    ConstraintSemantics.getConstraintSemantics().getClass() == StandardConstraintSemantics.class;
            return community && !Boolean.getBoolean("weir.sink.full.enrichment") ? field : null;
        } catch (NoSuchFieldException | RuntimeException | LinkageError otherRelease) {
            return null;
        }
    }

    void interpose() {
        if (ENGINE != null && capture.mode() == EnrichmentMode.DIFF
                && version.isAtLeast(KernelVersion.VERSION_CDC_USER_METADATA_INTRODUCED)) {
            interposed = setEngine(Proxy.newProxyInstance(
                    StorageEngine.class.getClassLoader(), new Class<?>[] {StorageEngine.class}, this));
        }
    }

    @Override
    public void close() {
        interposed = interposed && !setEngine(engine);
    }

    private boolean setEngine(Object replacement) {
        try {
            ENGINE.set(transaction, replacement);
            return true;
        } catch (IllegalAccessException forbidden) {
            return false;
        }
    }

    /** Transactions are pooled, so one that failed early may be another thread's before this is closed. */
    @Override
    @SuppressWarnings("unchecked")
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        boolean lean = false;
        if (Thread.currentThread() == committer && method.getName().equals("createCommands")) {
            close();
            for (int i = 0; i < arguments.length && capture.mode() == EnrichmentMode.DIFF; i++) {
                if (arguments[i] instanceof TxStateVisitor.Decorator) {
                    arguments[i] = (TxStateVisitor.Decorator) visitor -> visitor;
                    lean = true;
                }
            }
        }
        try {
            Object result = method.invoke(engine, arguments);
            if (lean && result instanceof List<?> commands && !commands.isEmpty()) {
                ((List<StorageCommand>) commands).add(engine.createEnrichmentCommand(version, enrichment()));
            }
            return result;
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        }
    }

    private Enrichment enrichment() {
        Map<String, Object> members = transaction.getMetaData();
        WriteEnrichmentChannel written = channel();
        ValuesWriter writer = new ValuesWriter(written);
        writer.writeInteger(members.size());
        members.forEach((name, value) -> {
            writer.writeString(name);
            writer.write(ValueUtils.of(value));
        });
        String server = dependencies.resolveDependency(ServerIdentity.class).serverId().shortName();
        long last = dependencies.resolveDependency(TransactionIdStore.class).getLastCommittedTransactionId();
        TxMetadata origin = TxMetadata.create(CaptureMode.DIFF, server, transaction.securityContext(), last);
        return Enrichment.Write.createV5_12(
                origin, channel().flip(), channel().flip(), channel().flip(), channel().flip(), written.flip());
    }

    private static WriteEnrichmentChannel channel() {
        return new WriteEnrichmentChannel(EmptyMemoryTracker.INSTANCE);
    }
}
