package weir.port;

import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.neo4j.common.DependencyResolver;
import org.neo4j.fabric.executor.FabricExecutor;
import org.neo4j.internal.kernel.api.exceptions.ProcedureException;
import org.neo4j.internal.kernel.api.procs.DescribedSignature;
import org.neo4j.internal.kernel.api.procs.Neo4jTypes;
import org.neo4j.internal.kernel.api.procs.UserFunctionSignature;
import org.neo4j.kernel.api.QueryLanguage;
import org.neo4j.kernel.api.procedure.CallableUserFunction;
import org.neo4j.kernel.api.procedure.Context;
import org.neo4j.kernel.api.procedure.ProcedureView;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.impl.query.FunctionInformation;
import org.neo4j.kernel.impl.query.QueryExecutionEngine;
import org.neo4j.procedure.impl.GlobalProceduresRegistry;
import org.neo4j.router.QueryRouter;
import org.neo4j.values.AnyValue;
import org.neo4j.values.storable.Values;

/** A weir_function, as Cypher sees it. */
record NativeFunction(UserFunctionSignature signature, long handle) implements CallableUserFunction {
    private static final Set<String> OURS = ConcurrentHashMap.newKeySet();

    /** The request is that of procedures/functions.c. */
    static void set(Database database, ByteBuffer in) throws ProcedureException {
        DependencyResolver dependencies = database.getDependencyResolver();
        GlobalProceduresRegistry registry = dependencies.resolveDependency(GlobalProceduresRegistry.class);
        QueryExecutionEngine cypher = dependencies.resolveDependency(QueryExecutionEngine.class);
        String name = Wire.getString(in);
        long handle = in.getLong();
        // Neo4j would let one of ours hide some of its own, and removes a procedure with its namesake.
        if (!OURS.contains(name) && namesInUse(registry.getCurrentView(), cypher).anyMatch(name::equalsIgnoreCase)) {
            throw new IllegalArgumentException("the name " + name + " is already taken");
        }
        // In one step, so that no query finds a function missing while it is being replaced.
        try (var change = registry.bulk()) {
            if (OURS.remove(name)) {
                change.unregister(Procedure.nameOf(name));
            }
            if (handle != 0) {
                change.register(new NativeFunction(signatureOf(name, in), handle));
                OURS.add(name);
            }
        }
        String where = database.getNamedDatabaseId().name();
        dependencies.resolveTypeDependencies(QueryRouter.class)
                .forEach(each -> each.clearQueryCachesForDatabase(where));
        dependencies.resolveTypeDependencies(FabricExecutor.class)
                .forEach(each -> each.clearQueryCachesForDatabase(where));
        cypher.clearQueryCaches();
    }

    private static Stream<String> namesInUse(ProcedureView view, QueryExecutionEngine cypher) {
        Stream<DescribedSignature> registered =
                Stream.of(QueryLanguage.values())
                        .flatMap(language
                                -> Stream
                                        .of(view.getAllProcedures(language),
                                                view.getAllNonAggregatingFunctions(language),
                                                view.getAllAggregatingFunctions(language))
                                        .flatMap(each -> each));
        return Stream.concat(registered.map(each -> each.name().toString()),
                cypher.getProvidedLanguageFunctions().stream().map(FunctionInformation::getFunctionName));
    }

    private static UserFunctionSignature signatureOf(String name, ByteBuffer in) {
        var builder = UserFunctionSignature.functionSignature(Procedure.nameOf(name)).description(Wire.getString(in));
        for (String[] field : Procedure.fields(Wire.getString(in))) {
            builder.in(field[0], Procedure.typeOf(field[1]));
        }
        return builder.out(Procedure.typeOf(Wire.getString(in))).threadSafe().build();
    }

    @Override
    public AnyValue apply(Context context, AnyValue[] arguments) throws ProcedureException {
        try (Wire in = Wire.borrow().withEntities(context.valueMapper())) {
            for (AnyValue argument : arguments) {
                if (argument == Values.NO_VALUE) {
                    return argument;
                }
                in.putValue(argument);
            }
            Neo4jTypes.AnyType type = signature.outputType();
            if (type != Neo4jTypes.NTFloat && type != Neo4jTypes.NTInteger && type != Neo4jTypes.NTBoolean) {
                return Wire.getValue(Wire.reading(Native.callFunction(handle, in.array(), in.size())));
            }
            long bits = Native.callFunctionForBits(handle, in.array(), in.size());
            return type == Neo4jTypes.NTFloat      ? Values.doubleValue(Double.longBitsToDouble(bits))
                    : type == Neo4jTypes.NTInteger ? Values.longValue(bits)
                                                   : Values.booleanValue(bits != 0);
        } catch (Native.Failure | IllegalArgumentException failure) {
            throw new Errors.CallFailed(signature.name(), failure);
        }
    }
}
