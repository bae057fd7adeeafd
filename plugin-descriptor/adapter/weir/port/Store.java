package weir.port;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.common.EntityType;
import org.neo4j.internal.id.IdGeneratorFactory;
import org.neo4j.internal.kernel.api.EntityCursor;
import org.neo4j.internal.kernel.api.NodeCursor;
import org.neo4j.internal.kernel.api.PropertyCursor;
import org.neo4j.internal.kernel.api.RelationshipScanCursor;
import org.neo4j.internal.kernel.api.exceptions.TransactionFailureException;
import org.neo4j.internal.kernel.api.security.LoginContext;
import org.neo4j.internal.recordstorage.RecordIdType;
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

/** What the source asks of the store: names, constraints, keys and a snapshot's entities. */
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
        PropertySelection keys = selectionOf(Wire.getStrings(in));
        try (KernelTransaction transaction = begin()) {
            NodeCursor node = transaction.ambientNodeCursor();
            for (int count = in.getInt(); count > 0; count--) {
                transaction.dataRead().singleNode(in.getLong(), node);
                out.putMembers(node.next() ? propertiesOf(node, keys, transaction) : Map.of());
            }
        }
    }

    /** The layouts are those of listener/snapshot.c. */
    void readEntities(ByteBuffer in, Wire out) throws Exception {
        boolean relationships = in.get() != 0;
        long first = in.getLong();
        long budget = in.getLong();
        PropertySelection keys = selectionOf(Wire.getStrings(in));
        IdGeneratorFactory ids = database.getDependencyResolver().resolveDependency(IdGeneratorFactory.class);
        long high = ids.get(relationships ? RecordIdType.RELATIONSHIP : RecordIdType.NODE).getHighId();
        long id = first;
        out.putLong(high);
        try (KernelTransaction transaction = begin()) {
            for (; id < Math.min(high, first + budget) && out.size() < budget; id++) {
                putStored(id, relationships, keys, transaction, out);
            }
        }
        out.putLong(-1).putLong(id);
    }

    private void putStored(long id, boolean isRelationship, PropertySelection keys, KernelTransaction transaction,
            Wire out) throws TokenNotFoundException {
        NodeCursor node = transaction.ambientNodeCursor();
        RelationshipScanCursor relationship = transaction.ambientRelationshipCursor();
        if (!isRelationship) {
            transaction.dataRead().singleNode(id, node);
            if (node.next()) {
                out.putLong(id)
                        .putStrings(labelsOf(node))
                        .putMembers(propertiesOf(node, PropertySelection.ALL_PROPERTIES, transaction));
            }
            return;
        }
        transaction.dataRead().singleRelationship(id, relationship);
        if (relationship.next()) {
            out.putLong(id).putStrings(List.of(nameOf(TYPES, relationship.type())));
            out.putMembers(propertiesOf(relationship, PropertySelection.ALL_PROPERTIES, transaction));
            for (long end : new long[] {relationship.sourceNodeReference(), relationship.targetNodeReference()}) {
                transaction.dataRead().singleNode(end, node);
                boolean exists = node.next();
                out.putLong(end).putStrings(exists ? labelsOf(node) : List.of());
                out.putMembers(exists ? propertiesOf(node, keys, transaction) : Map.of());
            }
        }
    }

    private KernelTransaction begin() throws TransactionFailureException {
        return database.getKernel().beginTransaction(KernelTransaction.Type.EXPLICIT, LoginContext.AUTH_DISABLED);
    }

    private PropertySelection selectionOf(List<String> names) {
        int[] keys = names.stream().mapToInt(tokens[KEYS] ::getIdByName).filter(id -> id >= 0).toArray();
        return keys.length > 0 ? PropertySelection.selection(keys) : PropertySelection.NO_PROPERTIES;
    }

    private List<String> labelsOf(NodeCursor node) throws TokenNotFoundException {
        List<String> labels = new ArrayList<>();
        for (int label : node.labels().all()) {
            labels.add(nameOf(LABELS, label));
        }
        return labels;
    }

    private Map<String, AnyValue> propertiesOf(EntityCursor entity, PropertySelection selection,
            KernelTransaction transaction) throws TokenNotFoundException {
        Map<String, AnyValue> found = new HashMap<>();
        PropertyCursor property = transaction.ambientPropertyCursor();
        entity.properties(property, selection);
        while (property.next()) {
            found.put(nameOf(KEYS, property.propertyKey()), property.propertyValue());
        }
        return found;
    }

    private String nameOf(int kind, int id) throws TokenNotFoundException {
        return tokens[kind].getTokenById(id).name();
    }
}
