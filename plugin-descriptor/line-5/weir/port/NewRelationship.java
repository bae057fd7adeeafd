package weir.port;

import org.neo4j.kernel.api.txstate.TransactionState;
import org.neo4j.values.storable.Value;
import org.neo4j.values.storable.Values;

/** The one write in which the lines differ. */
final class NewRelationship {
    private NewRelationship() {
    }

    static void addProperty(TransactionState state, long id, int type, long start, long end, int key, Value value) {
        state.relationshipDoReplaceProperty(id, type, start, end, key, Values.NO_VALUE, value);
    }
}
