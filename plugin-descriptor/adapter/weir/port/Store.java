package weir.port;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.common.EntityType;
import org.neo4j.internal.kernel.api.NodeCursor;
import org.neo4j.internal.kernel.api.PropertyCursor;
import org.neo4j.internal.kernel.api.security.LoginContext;
import org.neo4j.internal.schema.ConstraintDescriptor;
import org.neo4j.internal.schema.SchemaDescriptor;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.database.Database;
import org.neo4j.storageengine.api.PropertySelection;
import org.neo4j.storageengine.api.StorageEngine;
import org.neo4j.storageengine.api.StorageReader;
import org.neo4j.token.TokenHolders;
import org.neo4j.token.api.TokenHolder;
import org.neo4j.token.api.TokenNotFoundException;
import org.neo4j.values.AnyValue;

/** What the source asks of the store: names, constraints and keys. */
final class Store {
    private static final int LABELS = 0, TYPES = 1, KEYS = 2;

    private final Database database;
    private final TokenHolder[] tokens;

    Store(Database database) {
        this.database = database;
        TokenHolders all = database.getTokenHolders();
        tokens = new TokenHolder[] {all.labelTokens(), all.relationshipTypeTokens(), all.propertyKeyTokens()};
    }

    void token(int kind, int id, Wire out) throws TokenNotFoundException {
        out.putString(nameOf(kind, id));
    }

    void constraints(Wire out) throws TokenNotFoundException {
        List<ConstraintDescriptor> constraints = new ArrayList<>();
        StorageEngine engine = database.getDependencyResolver().resolveDependency(StorageEngine.class);
        try (StorageReader reader = engine.newReader()) {
            reader.constraintsGetAll().forEachRemaining(constraints::add);
        }
        out.putInt(constraints.size());
        for (ConstraintDescriptor constraint : constraints) {
            putConstraint(constraint, true, out);
        }
    }

    void putConstraint(ConstraintDescriptor constraint, boolean inForce, Wire out) throws TokenNotFoundException {
        SchemaDescriptor schema = constraint.schema();
        boolean onRelationships = schema.entityType() == EntityType.RELATIONSHIP;
        out.putLong(constraint.getId()).putBoolean(onRelationships).putBoolean(constraint.enforcesUniqueness());
        token(onRelationships ? TYPES : LABELS, schema.getEntityTokenIds()[0], out);
        int[] keys = inForce ? schema.getPropertyIds() : new int[0];
        out.putInt(keys.length);
        for (int key : keys) {
            token(KEYS, key, out);
        }
    }

    void readKeys(ByteBuffer in, Wire out) throws Exception {
        int[] keys = Wire.getStrings(in).stream().mapToInt(tokens[KEYS] ::getIdByName).filter(id -> id >= 0).toArray();
        PropertySelection selection = PropertySelection.selection(keys);
        Map<String, AnyValue> found = new HashMap<>();
        try (KernelTransaction transaction = database.getKernel().beginTransaction(
                     KernelTransaction.Type.EXPLICIT, LoginContext.AUTH_DISABLED)) {
            NodeCursor node = transaction.ambientNodeCursor();
            PropertyCursor property = transaction.ambientPropertyCursor();
            for (int count = in.getInt(); count > 0; count--) {
                transaction.dataRead().singleNode(in.getLong(), node);
                found.clear();
                if (keys.length > 0 && node.next()) {
                    node.properties(property, selection);
                    while (property.next()) {
                        found.put(nameOf(KEYS, property.propertyKey()), property.propertyValue());
                    }
                }
                out.putMembers(found);
            }
        }
    }

    private String nameOf(int kind, int id) throws TokenNotFoundException {
        return tokens[kind].getTokenById(id).name();
    }
}
