package weir.port;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.neo4j.graphdb.QueryExecutionType.QueryType;
import org.neo4j.graphdb.Result;
import org.neo4j.kernel.api.KernelTransactionHandle;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.impl.api.KernelTransactions;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;
import org.neo4j.kernel.impl.util.DefaultValueMapper;

/** What a query source asks (see listener/connect/). Its result is closed with its transaction. */
final class Queries {
    private static final int PAGE_SIZE = 256 << 10;

    private Result result;

    static void putOpenTransactions(Database database, Wire out) {
        var numbers = database.getDependencyResolver()
                              .resolveDependency(KernelTransactions.class)
                              .executingTransactions()
                              .stream()
                              .mapToLong(KernelTransactionHandle::getTransactionSequenceNumber)
                              .summaryStatistics();
        out.putLong(numbers.getMin()).putLong(Math.max(numbers.getMax(), 0));
    }

    void read(InternalTransaction transaction, ByteBuffer in, Wire out) {
        if (in.hasRemaining()) {
            result = transaction.execute(Wire.getString(in), Map.of("lastCheck", in.getLong()));
            if (result.getQueryExecutionType().queryType() != QueryType.READ_ONLY) {
                throw new IllegalArgumentException("a source's query may only read");
            }
        }
        out.withEntities(new DefaultValueMapper(transaction));
        while (out.size() < PAGE_SIZE && result.hasNext()) {
            Map<String, Object> row = result.next();
            Map<String, Object> ordered = new LinkedHashMap<>();
            result.columns().forEach(column -> ordered.put(column, row.get(column)));
            out.putMembers(ordered);
        }
    }
}
