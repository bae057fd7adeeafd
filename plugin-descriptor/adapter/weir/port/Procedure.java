package weir.port;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.neo4j.collection.ResourceRawIterator;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.internal.kernel.api.exceptions.ProcedureException;
import org.neo4j.internal.kernel.api.procs.DefaultParameterValue;
import org.neo4j.internal.kernel.api.procs.Neo4jTypes;
import org.neo4j.internal.kernel.api.procs.ProcedureSignature;
import org.neo4j.internal.kernel.api.procs.QualifiedName;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.api.ResourceMonitor;
import org.neo4j.kernel.api.procedure.CallableProcedure;
import org.neo4j.kernel.api.procedure.Context;
import org.neo4j.kernel.api.procedure.GlobalProcedures;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;
import org.neo4j.procedure.Mode;
import org.neo4j.values.AnyValue;

/** One of the procedures of procedures/catalogue.h. */
final class Procedure implements CallableProcedure {
    /** The transaction in which this thread is calling a procedure. */
    static final ThreadLocal<KernelTransaction> CALLER = new ThreadLocal<>();

    private static final Map<String, Neo4jTypes.AnyType> TYPES = Map.of("ANY", Neo4jTypes.NTAny, "STRING",
            Neo4jTypes.NTString, "INTEGER", Neo4jTypes.NTInteger, "FLOAT", Neo4jTypes.NTFloat, "NUMBER",
            Neo4jTypes.NTNumber, "BOOLEAN", Neo4jTypes.NTBoolean, "MAP", Neo4jTypes.NTMap, "NODE", Neo4jTypes.NTNode);
    private static final int FOR_ADMINS = 1, NEEDS_TRANSACTION = 2, WRITES = 4;

    private final int index;
    private final int flags;
    private final ProcedureSignature signature;

    private Procedure(int index, ByteBuffer in) {
        this.index = index;
        flags = in.getInt();
        signature = signatureOf(Wire.getString(in), Wire.getString(in), Wire.getString(in), Wire.getString(in))
                            .mode((flags & WRITES) != 0 ? Mode.WRITE : Mode.READ)
                            .admin((flags & FOR_ADMINS) != 0)
                            .build();
    }

    static void registerAll(GlobalProcedures registry) throws ProcedureException {
        ByteBuffer in = Wire.reading(Native.describeProcedures());
        for (int count = in.getInt(), index = 0; index < count; index++) {
            registry.register(new Procedure(index, in));
        }
    }

    static QualifiedName nameOf(String dotted) {
        String[] parts = dotted.split("\\.");
        return new QualifiedName(Arrays.copyOf(parts, parts.length - 1), parts[parts.length - 1]);
    }

    static ProcedureSignature.Builder signatureOf(String name, String description, String inputs, String outputs) {
        var builder = ProcedureSignature.procedureSignature(nameOf(name)).mode(Mode.READ).description(description);
        for (String[] field : fields(inputs)) {
            if (field[1].endsWith("?")) {
                builder.in(field[0], Neo4jTypes.NTMap, DefaultParameterValue.ntMap(Map.of()));
            } else {
                builder.in(field[0], typeOf(field[1]));
            }
        }
        for (String[] field : fields(outputs)) {
            builder.out(field[0], typeOf(field[1]));
        }
        return fields(outputs).isEmpty() ? builder.out(ProcedureSignature.VOID) : builder;
    }

    /** A plural is a list. */
    static Neo4jTypes.AnyType typeOf(String name) {
        return name.endsWith("S") ? Neo4jTypes.NTList(TYPES.get(name.substring(0, name.length() - 1)))
                                  : TYPES.get(name);
    }

    static List<String[]> fields(String list) {
        return list == null || list.isEmpty() ? List.of()
                                              : Arrays.stream(list.split(" ")).map(field -> field.split(":")).toList();
    }

    @Override
    public ProcedureSignature signature() {
        return signature;
    }

    @Override
    public ResourceRawIterator<AnyValue[], ProcedureException> apply(
            Context context, AnyValue[] arguments, ResourceMonitor query) throws ProcedureException {
        InternalTransaction transaction = context.internalTransaction();
        KernelTransaction kernel = transaction.kernelTransaction();
        Extension extension = Extension.of(transaction.getDatabaseName());
        Engine engine = extension.engine();
        CALLER.set(kernel);
        try (Wire in = Wire.borrow().withEntities(context.valueMapper())) {
            for (AnyValue argument : arguments) {
                in.putValue(argument);
            }
            UserTransaction user = (flags & NEEDS_TRANSACTION) == 0 ? null : extension.join(engine, transaction);
            byte[] result = engine.call(engine.handle, user == null ? 0 : user.use(), index, in.array(), in.size());
            if (result == null) {
                return ResourceRawIterator.empty();
            }
            Rows rows = new Rows(signature, engine, kernel, result);
            if (rows.isStreaming()) {
                // Cypher does not close an iterator that it abandons.
                query.registerCloseableResource(rows);
                if (user != null) {
                    user.adopt(rows);
                }
            }
            return rows;
        } catch (Native.Failure | IllegalArgumentException | IllegalStateException | NotFoundException failure) {
            throw new Errors.CallFailed(signature.name(), failure);
        } finally {
            CALLER.set(null);
        }
    }
}
