package weir.port;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;
import org.eclipse.collections.impl.map.mutable.primitive.IntObjectHashMap;
import org.eclipse.collections.impl.set.mutable.primitive.IntHashSet;
import org.neo4j.common.EntityType;
import org.neo4j.exceptions.KernelException;
import org.neo4j.internal.kernel.api.Write;
import org.neo4j.internal.kernel.api.exceptions.EntityNotFoundException;
import org.neo4j.internal.schema.IndexDescriptor;
import org.neo4j.internal.schema.IndexType;
import org.neo4j.kernel.api.exceptions.Status;
import org.neo4j.kernel.api.txstate.TransactionState;
import org.neo4j.kernel.impl.api.index.IndexingService;
import org.neo4j.storageengine.api.PropertySelection;
import org.neo4j.storageengine.api.RelationshipSelection;
import org.neo4j.values.storable.Value;
import org.neo4j.values.storable.ValueTuple;
import org.neo4j.values.storable.Values;

/**
 * Applies a draft's writes in order (see sink/write/draft.c).
 *
 * <p>The kernel's way of setting properties reads the entity again and seeks each unique key again. A new entity has
 * nothing to read, so where no key is left to check, its properties go straight into the transaction's state.
 */
final class Writes {
    /** In the order of weir_write_kind. */
    private enum Kind { CREATE, EDIT, DELETE, DETACH_DELETE }

    private static final Kind[] KINDS = Kind.values();

    /** The indexes that hold a node with just these labels and properties. */
    private record Indexing(int[] labels, int[] keys, List<IndexDescriptor> indexes) {}

    private final Batch batch;
    private final ByteBuffer in;
    private final Write write;
    private final IndexingService indexingService;
    private final long[] created;
    private int createdCount;
    private Indexing lastIndexing;

    /** Of the write that is being applied. */
    private int[] added, removed, keys;
    private Value[] values;

    Writes(Batch batch, ByteBuffer in) throws KernelException {
        this.batch = batch;
        this.in = in;
        write = batch.kernel.dataWrite();
        indexingService = batch.database.getDependencyResolver().resolveDependency(IndexingService.class);
        created = new long[in.getInt()];
    }

    void apply(Wire out) {
        while (in.hasRemaining()) {
            int item = in.getInt();
            try {
                apply(KINDS[in.get()], in.get() != 0);
            } catch (EntityNotFoundException deletedMeanwhile) {
                throw Batch.overtaken();
            } catch (RuntimeException | KernelException failure) {
                throw new Port.Failure(item, failure);
            }
        }
        Arrays.stream(created).forEach(out::putLong);
    }

    private void apply(Kind kind, boolean isRelationship) throws KernelException {
        switch (kind) {
        case CREATE -> created[createdCount++] = isRelationship ? createRelationship() : createNode();
        case EDIT -> edit(isRelationship, getId(), in.get() != 0);
        case DETACH_DELETE -> write.nodeDetachDelete(getId());
        default -> delete(isRelationship, getId());
        }
    }

    private long getId() {
        long id = in.getLong();
        return id < 0 ? created[(int) (-1 - id)] : id;
    }

    private void getLabels() throws KernelException {
        added = removed = ArrayUtils.EMPTY_INT_ARRAY;
        for (int count = in.getInt(); count > 0; count--) {
            int name = in.getInt();
            boolean present = in.get() != 0;
            int label = batch.token(Batch.LABEL, name, present);
            if (present) {
                added = ArrayUtils.add(added, label);
            } else if (label >= 0) {
                removed = ArrayUtils.add(removed, label);
            }
        }
    }

    private void getProperties(boolean withRemovals) throws KernelException {
        keys = new int[in.getInt()];
        values = new Value[keys.length];
        int kept = 0;
        for (int i = 0; i < keys.length; i++) {
            int name = in.getInt();
            values[kept] = (Value) Wire.getValue(in);
            boolean removal = values[kept] == Values.NO_VALUE;
            keys[kept] = batch.token(Batch.KEY, name, !removal);
            kept += !removal || (withRemovals && keys[kept] >= 0) ? 1 : 0;
        }
        keys = kept < keys.length ? Arrays.copyOf(keys, kept) : keys;
    }

    private IntObjectHashMap<Value> properties() {
        IntObjectHashMap<Value> properties = new IntObjectHashMap<>(keys.length);
        for (int i = 0; i < keys.length; i++) {
            properties.put(keys[i], values[i]);
        }
        return properties;
    }

    private long createNode() throws KernelException {
        long freeIn = in.getLong();
        getLabels();
        getProperties(false);
        // This locks the labels, so their indexes cannot change from here on.
        long id = write.nodeCreateWithLabels(added);
        List<IndexDescriptor> indexes = indexesOfNewNode();
        for (IndexDescriptor index : indexes) {
            if (index.getIndexType() != IndexType.RANGE || (index.isUnique() && index.getId() != freeIn)) {
                write.nodeApplyChanges(id, new IntHashSet(), new IntHashSet(), properties());
                return id;
            }
        }
        TransactionState state = batch.kernel.txState();
        for (int i = 0; i < keys.length; i++) {
            state.nodeDoAddProperty(id, keys[i], values[i]);
        }
        for (IndexDescriptor index : indexes) {
            int[] indexed = index.schema().getPropertyIds();
            Value[] entry = new Value[indexed.length];
            for (int i = 0; i < entry.length; i++) {
                entry[i] = values[ArrayUtils.indexOf(keys, indexed[i])];
            }
            indexingService.validateBeforeCommit(index, entry, id);
            state.indexDoUpdateEntry(index, id, null, ValueTuple.of(entry));
        }
        return id;
    }

    private List<IndexDescriptor> indexesOfNewNode() {
        if (lastIndexing == null || !Arrays.equals(lastIndexing.labels, added)
                || !Arrays.equals(lastIndexing.keys, keys)) {
            List<IndexDescriptor> indexes =
                    new ArrayList<>(batch.schema.valueIndexesGetRelated(sorted(added), sorted(keys), EntityType.NODE));
            indexes.removeIf(index
                    -> index.getIndexType() == IndexType.RANGE
                            && !Arrays.stream(index.schema().getPropertyIds())
                                    .allMatch(key -> ArrayUtils.contains(keys, key)));
            lastIndexing = new Indexing(added, keys, indexes);
        }
        return lastIndexing.indexes;
    }

    private static int[] sorted(int[] tokens) {
        int[] copy = tokens.clone();
        Arrays.sort(copy);
        return copy;
    }

    private long createRelationship() throws KernelException {
        long start = getId();
        long end = getId();
        int type = batch.token(Batch.TYPE, in.getInt(), true);
        getProperties(false);
        long id = write.relationshipCreate(start, type, end);
        if (batch.schema.hasRelatedSchema(type, EntityType.RELATIONSHIP)) {
            write.relationshipApplyChanges(id, properties());
            return id;
        }
        for (int i = 0; i < keys.length; i++) {
            NewRelationship.addProperty(batch.kernel.txState(), id, type, start, end, keys[i], values[i]);
        }
        return id;
    }

    private void edit(boolean isRelationship, long id, boolean replaces) throws KernelException {
        if (!isRelationship) {
            getLabels();
        }
        getProperties(true);
        IntObjectHashMap<Value> properties = properties();
        if (replaces) {
            if (isRelationship) {
                batch.kernel.locks().acquireExclusiveRelationshipLock(id);
            }
            batch.visit(isRelationship, id).properties(batch.property, PropertySelection.ALL_PROPERTY_KEYS);
            while (batch.property.next()) {
                properties.getIfAbsentPut(batch.property.propertyKey(), Values.NO_VALUE);
            }
        }
        if (isRelationship) {
            write.relationshipApplyChanges(id, properties);
        } else {
            write.nodeApplyChanges(id, new IntHashSet(added), new IntHashSet(removed), properties);
        }
    }

    /** Neo4j would object to relationships only at the commit, when a later record may have deleted them. */
    private void delete(boolean isRelationship, long id) {
        if (isRelationship) {
            write.relationshipDelete(id);
            return;
        }
        batch.visit(false, id);
        batch.node.relationships(batch.neighbour, RelationshipSelection.ALL_RELATIONSHIPS);
        if (batch.neighbour.next()) {
            throw new Port.Failure(Status.Schema.ConstraintValidationFailed.code().serialize(),
                    "cannot delete the node " + id + " without detaching it, since it still has relationships");
        }
        write.nodeDelete(id);
    }
}
