package weir.port;

import java.nio.ByteBuffer;
import java.util.NoSuchElementException;
import org.neo4j.collection.ResourceRawIterator;
import org.neo4j.internal.kernel.api.exceptions.ProcedureException;
import org.neo4j.internal.kernel.api.procs.Neo4jTypes;
import org.neo4j.internal.kernel.api.procs.ProcedureSignature;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.values.AnyValue;
import org.neo4j.values.storable.LongValue;
import org.neo4j.values.virtual.VirtualValues;

/** The result of a procedure call: the rows at hand, and the weir_stream that has more, if there is one. */
final class Rows implements ResourceRawIterator<AnyValue[], ProcedureException> {
    private final ProcedureSignature signature;
    private final Engine engine;
    private final KernelTransaction transaction;
    private ByteBuffer rows;
    private long stream;
    private boolean ended;
    private int handed;

    Rows(ProcedureSignature signature, Engine engine, KernelTransaction transaction, byte[] result) {
        this.signature = signature;
        this.engine = engine;
        this.transaction = transaction;
        rows = Wire.reading(result);
        stream = rows.getLong();
        ended = stream == 0;
    }

    boolean isStreaming() {
        return stream != 0;
    }

    @Override
    public boolean hasNext() throws ProcedureException {
        while (!rows.hasRemaining() && !ended) {
            transaction.assertOpen();
            handed = 0;
            try {
                rows = Wire.reading(engine.nextRows(stream));
            } catch (Native.Failure failure) {
                close();
                throw new Errors.CallFailed(signature.name(), failure);
            }
            ended = rows.get() != 0;
        }
        if (!rows.hasRemaining()) {
            close();
        }
        return rows.hasRemaining();
    }

    @Override
    public AnyValue[] next() throws ProcedureException {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        AnyValue[] row = new AnyValue[signature.outputSignature().size()];
        for (int i = 0; i < row.length; i++) {
            row[i] = Wire.getValue(rows);
            if (signature.outputSignature().get(i).neo4jType() == Neo4jTypes.NTNode) {
                row[i] = VirtualValues.node(((LongValue) row[i]).value());
            }
        }
        handed++;
        return row;
    }

    @Override
    public void close() {
        long open = stream;
        stream = 0;
        ended = true;
        if (open != 0) {
            engine.closeStream(open, handed);
        }
    }
}
