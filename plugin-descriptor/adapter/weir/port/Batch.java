package weir.port;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.exceptions.KernelException;
import org.neo4j.graphdb.Direction;
import org.neo4j.internal.kernel.api.EntityCursor;
import org.neo4j.internal.kernel.api.NodeCursor;
import org.neo4j.internal.kernel.api.PropertyCursor;
import org.neo4j.internal.kernel.api.RelationshipScanCursor;
import org.neo4j.internal.kernel.api.RelationshipTraversalCursor;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.impl.api.KernelTransactionImplementation;
import org.neo4j.storageengine.api.RelationshipSelection;
import org.neo4j.storageengine.api.StorageReader;
import org.neo4j.values.AnyValue;
import org.neo4j.values.virtual.MapValue;

/** What the requests of one write plan share (see sink/write/): a transaction, its cursors and a table of names. */
final class Batch implements AutoCloseable {
    static final int LABEL = 0, TYPE = 1, KEY = 2;
    /** A guess at the degree of a node that is too sparse to know it. */
    private static final int SPARSE_DEGREE = 16;

    private record Name(String text, int[] tokens) {}

    final Database database;
    final KernelTransactionImplementation kernel;
    final StorageReader schema;
    final NodeCursor node;
    final RelationshipScanCursor relationship;
    final RelationshipTraversalCursor neighbour;
    final PropertyCursor property;
    private final List<Name> names = new ArrayList<>();
    private boolean closed;

    Batch(Database database, KernelTransaction transaction) {
        this.database = database;
        kernel = (KernelTransactionImplementation) transaction;
        schema = kernel.newStorageReader();
        node = kernel.cursors().allocateNodeCursor(kernel.cursorContext(), kernel.memoryTracker());
        relationship = kernel.cursors().allocateRelationshipScanCursor(kernel.cursorContext(), kernel.memoryTracker());
        neighbour =
                kernel.cursors().allocateRelationshipTraversalCursor(kernel.cursorContext(), kernel.memoryTracker());
        property = kernel.cursors().allocatePropertyCursor(kernel.cursorContext(), kernel.memoryTracker());
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            property.close();
            neighbour.close();
            relationship.close();
            node.close();
            schema.close();
        }
    }

    void listIndexes(Wire out) throws KernelException {
        for (var indexes = schema.indexesGetAll(); indexes.hasNext();) {
            var index = indexes.next();
            for (int key : index.schema().getPropertyIds()) {
                out.putString(kernel.tokenRead().propertyKeyName(key)).putBoolean(index.isUnique());
            }
        }
    }

    Batch learnNames(ByteBuffer in) {
        for (int count = in.getInt(); count > 0; count--) {
            names.add(new Name(Wire.getString(in), new int[] {-1, -1, -1}));
        }
        return this;
    }

    /** Negative if there is none, and none is to be created. */
    int token(int kind, int index, boolean create) throws KernelException {
        Name name = names.get(index);
        if (name.tokens[kind] < 0) {
            name.tokens[kind] = switch (kind) {
                case LABEL ->
                    create ? kernel.tokenWrite().labelGetOrCreateForName(name.text)
                           : kernel.tokenRead().nodeLabel(name.text);
                case TYPE ->
                    create ? kernel.tokenWrite().relationshipTypeGetOrCreateForName(name.text)
                           : kernel.tokenRead().relationshipType(name.text);
                default ->
                    create ? kernel.tokenWrite().propertyKeyGetOrCreateForName(name.text)
                           : kernel.tokenRead().propertyKey(name.text);
            };
        }
        return name.tokens[kind];
    }

    /** Null if there is no such entity. */
    EntityCursor seek(boolean isRelationship, long id) {
        if (id < 0) {
            return null;
        }
        if (isRelationship) {
            kernel.dataRead().singleRelationship(id, relationship);
            return relationship.next() ? relationship : null;
        }
        kernel.dataRead().singleNode(id, node);
        return node.next() ? node : null;
    }

    /** For an entity that a look-up has found. */
    EntityCursor visit(boolean isRelationship, long id) {
        EntityCursor entity = seek(isRelationship, id);
        if (entity == null) {
            throw overtaken();
        }
        return entity;
    }

    static Port.Failure overtaken() {
        return new Port.Failure("Weir.Concurrent", "another transaction deleted what this one was writing to");
    }

    void inspect(boolean isRelationship, long id, Wire out) throws KernelException {
        EntityCursor entity = visit(isRelationship, id);
        if (isRelationship) {
            out.putInt(1).putString(kernel.tokenRead().relationshipTypeName(relationship.type()));
        } else {
            putLabels(node.labels().all(), out);
        }
        putProperties(entity, out);
    }

    void putLabels(int[] labels, Wire out) throws KernelException {
        out.putInt(labels.length);
        for (int label : labels) {
            out.putString(kernel.tokenRead().nodeLabelName(label));
        }
    }

    void putProperties(EntityCursor entity, Wire out) throws KernelException {
        entity.properties(property);
        Map<String, AnyValue> properties = new HashMap<>();
        while (property.next()) {
            // What C cannot hold, such as a vector, need only differ from all that it can.
            AnyValue value = Wire.hasForm(property.propertyValue()) ? property.propertyValue() : MapValue.EMPTY;
            properties.put(kernel.tokenRead().propertyKeyName(property.propertyKey()), value);
        }
        out.putMembers(properties);
    }

    void findBetween(ByteBuffer in, Wire out) throws KernelException {
        kernel.locks().acquireExclusiveNodeLock(getIds(in));
        for (int place = 0; in.hasRemaining();) {
            kernel.assertOpen();
            long start = in.getLong();
            int type = token(TYPE, in.getInt(), false);
            long[] ends = getIds(in);
            if (type >= 0) {
                findFrom(start, type, ends, place, out);
            }
            place += ends.length;
        }
    }

    /** Walks from whichever side has fewer relationships to pass. */
    private void findFrom(long start, int type, long[] ends, int place, Wire out) {
        RelationshipSelection outgoing = RelationshipSelection.selection(type, Direction.OUTGOING);
        long saving = degree(start, outgoing);
        if (node.supportsFastDegreeLookup()) {
            RelationshipSelection incoming = RelationshipSelection.selection(type, Direction.INCOMING);
            for (int i = 0; i < ends.length && saving > 0; i++) {
                saving -= degree(ends[i], incoming);
            }
            for (int i = 0; i < ends.length && saving > 0; i++) {
                walk(ends[i], incoming, new long[] {start}, place + i, out);
            }
            if (saving > 0) {
                return;
            }
        }
        walk(start, outgoing, ends, place, out);
    }

    private long degree(long id, RelationshipSelection selection) {
        visit(false, id);
        return node.supportsFastDegreeLookup() ? Line.degree(node, selection) : SPARSE_DEGREE;
    }

    private void walk(long from, RelationshipSelection selection, long[] others, int place, Wire out) {
        if (node.nodeReference() != from) {
            visit(false, from);
        }
        node.relationships(neighbour, selection);
        while (neighbour.next()) {
            int found = Arrays.binarySearch(others, neighbour.otherNodeReference());
            if (found >= 0) {
                out.putInt(place + found).putLong(neighbour.relationshipReference());
            }
        }
    }

    private static long[] getIds(ByteBuffer in) {
        long[] ids = new long[in.getInt()];
        for (int i = 0; i < ids.length; i++) {
            ids[i] = in.getLong();
        }
        return ids;
    }
}
