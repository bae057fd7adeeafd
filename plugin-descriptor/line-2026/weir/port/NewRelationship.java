package weir.port;

import org.neo4j.kernel.api.txstate.TransactionState;
import org.neo4j.values.storable.Value;

/** The one write in which the lines differ. */
final class NewRelationship {
    private NewRelationship() {
    }

    static void addProperty(TransactionState state, long id, int type, long start, long end, int key, Value value) {
        state.relationshipDoAddProperty(id, type, start, end, key, value);
    }
}
