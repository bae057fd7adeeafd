package weir.port;

import org.neo4j.collection.ResourceRawIterator;
import org.neo4j.internal.kernel.api.exceptions.ProcedureException;
import org.neo4j.kernel.api.ResourceMonitor;
import org.neo4j.kernel.api.procedure.CallableProcedure;
import org.neo4j.kernel.api.procedure.Context;
import org.neo4j.values.AnyValue;
import org.neo4j.values.storable.Values;
import org.neo4j.values.virtual.MapValue;

/** Stands in for streams.status() when the native library will not load. */
final class OffStatus extends CallableProcedure.BasicProcedure {
    private final String reason;

    OffStatus(String reason) {
        super(Procedure.signatureOf("streams.status", "Says why Weir is off.", "",
                               "name:STRING kind:STRING state:STRING lag:INTEGER records:INTEGER errors:INTEGER "
                                       + "lastError:STRING details:MAP")
                        .build());
        this.reason = reason;
    }

    @Override
    public ResourceRawIterator<AnyValue[], ProcedureException> apply(
            Context context, AnyValue[] arguments, ResourceMonitor query) {
        AnyValue source = Values.stringValue("source");
        AnyValue[] row = {source, source, Values.stringValue("FAILED"), Values.NO_VALUE, Values.longValue(0),
                Values.longValue(1), Values.stringValue(reason), MapValue.EMPTY};
        return ResourceRawIterator.<AnyValue[], ProcedureException>of(new AnyValue[][] {row});
    }
}
