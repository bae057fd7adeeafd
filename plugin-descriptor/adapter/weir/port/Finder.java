package weir.port;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;
import org.neo4j.exceptions.KernelException;
import org.neo4j.internal.kernel.api.Cursor;
import org.neo4j.internal.kernel.api.EntityCursor;
import org.neo4j.internal.kernel.api.IndexQueryConstraints;
import org.neo4j.internal.kernel.api.IndexReadSession;
import org.neo4j.internal.kernel.api.InternalIndexState;
import org.neo4j.internal.kernel.api.NodeValueIndexCursor;
import org.neo4j.internal.kernel.api.PropertyIndexQuery;
import org.neo4j.internal.kernel.api.Read;
import org.neo4j.internal.kernel.api.RelationshipValueIndexCursor;
import org.neo4j.internal.kernel.api.TokenPredicate;
import org.neo4j.internal.schema.IndexDescriptor;
import org.neo4j.internal.schema.IndexType;
import org.neo4j.internal.schema.SchemaDescriptors;
import org.neo4j.kernel.api.KernelTransaction;
import org.neo4j.kernel.impl.locking.ResourceIds;
import org.neo4j.storageengine.api.PropertySelection;
import org.neo4j.values.storable.Value;

/** Answers the look-ups of one shape (see sink/write/lookup.c): a seek for each, or else one scan for all. */
final class Finder {
    private static final IndexQueryConstraints ANY_ORDER = IndexQueryConstraints.unconstrained();

    private final Batch batch;
    private final KernelTransaction kernel;
    private final Read read;
    private final ByteBuffer in;
    private final boolean onRelationships, byId;
    private final int[] labels, keys;
    private final int count;
    private PropertySelection selection;
    private int item = -1;
    private boolean merges;

    Finder(Batch batch, ByteBuffer in) throws KernelException {
        this.batch = batch;
        this.in = in;
        kernel = batch.kernel;
        read = kernel.dataRead();
        onRelationships = in.get() != 0;
        byId = in.get() != 0;
        labels = getTokens(onRelationships ? Batch.TYPE : Batch.LABEL);
        keys = getTokens(Batch.KEY);
        count = in.getInt();
    }

    private int[] getTokens(int kind) throws KernelException {
        int[] tokens = new int[in.getInt()];
        for (int i = 0; i < tokens.length; i++) {
            tokens[i] = batch.token(kind, in.getInt(), false);
        }
        return tokens;
    }

    void answer(Wire out) throws KernelException {
        IndexDescriptor index = bestIndex();
        boolean covers = index != null && labels.length == 1 && index.schema().getPropertyIds().length == keys.length;
        out.putBoolean(index == null && !byId).putLong(covers && index.isUnique() ? index.getId() : -1);
        if (count == 0 || ArrayUtils.contains(labels, -1) || ArrayUtils.contains(keys, -1)) {
            return;
        }
        selection = PropertySelection.selection(keys.clone());
        try {
            if (byId) {
                findByIds(out);
            } else if (index != null) {
                seekAll(index, covers, out);
            } else {
                scan(out);
            }
        } catch (RuntimeException | KernelException failure) {
            throw new Port.Failure(item, failure);
        }
    }

    /** A unique one if there is one, since only its entries are locked; then the one with the most keys. */
    private IndexDescriptor bestIndex() throws KernelException {
        IndexDescriptor best = null;
        for (int label : labels) {
            if (label < 0) {
                continue;
            }
            var indexes = onRelationships ? kernel.schemaRead().indexesGetForRelationshipType(label)
                                          : kernel.schemaRead().indexesGetForLabel(label);
            while (indexes.hasNext()) {
                IndexDescriptor index = indexes.next();
                if (index.getIndexType() == IndexType.RANGE && (best == null || merit(index) > merit(best))
                        && Arrays.stream(index.schema().getPropertyIds())
                                .allMatch(key -> ArrayUtils.contains(keys, key))
                        && isOnline(index)) {
                    best = index;
                }
            }
        }
        return best;
    }

    private int merit(IndexDescriptor index) {
        int size = index.schema().getPropertyIds().length;
        return index.isUnique() ? keys.length + size : size;
    }

    private boolean isOnline(IndexDescriptor index) throws KernelException {
        return index != IndexDescriptor.NO_INDEX
                && kernel.schemaRead().indexGetState(index) == InternalIndexState.ONLINE;
    }

    private Value[] nextLookup() {
        item = in.getInt();
        merges = in.get() != 0;
        Value[] values = new Value[keys.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = (Value) Wire.getValue(in);
        }
        return values;
    }

    private void findByIds(Wire out) {
        for (int place = 0; place < count; place++) {
            nextLookup();
            EntityCursor entity = batch.seek(onRelationships, in.getLong());
            if (entity != null) {
                putMatch(place, entity.reference(), out);
            }
        }
    }

    private void seekAll(IndexDescriptor index, boolean covers, Wire out) throws KernelException {
        IndexReadSession session = read.indexReadSession(index);
        int[] indexed = index.schema().getPropertyIds();
        int label = index.schema().getEntityTokenIds()[0];
        var context = kernel.cursorContext();
        try (Cursor cursor = onRelationships
                        ? kernel.cursors().allocateRelationshipValueIndexCursor(context, kernel.memoryTracker())
                        : kernel.cursors().allocateNodeValueIndexCursor(context, kernel.memoryTracker())) {
            for (int place = 0; place < count; place++) {
                Value[] values = nextLookup();
                var query = new PropertyIndexQuery.ExactPredicate[indexed.length];
                for (int i = 0; i < query.length; i++) {
                    query[i] = PropertyIndexQuery.exact(indexed[i], values[ArrayUtils.indexOf(keys, indexed[i])]);
                }
                // The lock is Neo4j's own for the key, so holding it keeps a free key free with no second seek.
                boolean locks = merges && index.isUnique();
                long entry = locks ? ResourceIds.indexEntryResourceId(label, query) : 0;
                if (locks) {
                    kernel.locks().acquireExclusiveIndexEntryLock(entry);
                }
                if (seek(session, cursor, query, covers ? null : values, place, out) && locks) {
                    kernel.locks().releaseExclusiveIndexEntryLock(entry);
                }
            }
        }
    }

    /** `unchecked` is null if the index has tested everything. Returns whether anything matched. */
    private boolean seek(IndexReadSession session, Cursor cursor, PropertyIndexQuery[] query, Value[] unchecked,
            int place, Wire out) throws KernelException {
        if (onRelationships) {
            read.relationshipIndexSeek(
                    kernel.queryContext(), session, (RelationshipValueIndexCursor) cursor, ANY_ORDER, query);
        } else {
            read.nodeIndexSeek(kernel.queryContext(), session, (NodeValueIndexCursor) cursor, ANY_ORDER, query);
        }
        boolean matched = false;
        while (cursor.next()) {
            long id = onRelationships ? ((RelationshipValueIndexCursor) cursor).relationshipReference()
                                      : ((NodeValueIndexCursor) cursor).nodeReference();
            EntityCursor entity = unchecked != null || onRelationships ? batch.visit(onRelationships, id) : null;
            if (unchecked == null || Arrays.equals(keysOf(entity), unchecked)) {
                putMatch(place, id, out);
                matched = true;
            }
        }
        return matched;
    }

    private void scan(Wire out) throws KernelException {
        Map<List<Value>, Integer> places = new HashMap<>();
        for (int place = 0; place < count; place++) {
            places.put(Arrays.asList(nextLookup()), place);
        }
        item = -1;
        IndexDescriptor byLabel =
                kernel.schemaRead().index(SchemaDescriptors.ANY_TOKEN_NODE_SCHEMA_DESCRIPTOR, IndexType.LOOKUP);
        if (!onRelationships && labels.length > 0 && isOnline(byLabel)) {
            try (var nodes = kernel.cursors().allocateNodeLabelIndexCursor(
                         kernel.cursorContext(), kernel.memoryTracker())) {
                read.nodeLabelScan(read.tokenReadSession(byLabel), nodes, ANY_ORDER, new TokenPredicate(labels[0]),
                        kernel.cursorContext());
                while (nodes.next()) {
                    consider(batch.seek(false, nodes.nodeReference()), places, out);
                }
            }
            return;
        }
        EntityCursor all = onRelationships ? batch.relationship : batch.node;
        if (onRelationships) {
            read.allRelationshipsScan(batch.relationship);
        } else {
            read.allNodesScan(batch.node);
        }
        while (all.next()) {
            consider(all, places, out);
        }
    }

    private void consider(EntityCursor entity, Map<List<Value>, Integer> places, Wire out) {
        batch.kernel.assertOpen();
        Value[] values = entity == null ? null : keysOf(entity);
        Integer place = values == null ? null : places.get(Arrays.asList(values));
        if (place != null) {
            putMatch(place, entity.reference(), out);
        }
    }

    /** Null if it lacks a label. */
    private Value[] keysOf(EntityCursor entity) {
        for (int label : labels) {
            if (onRelationships ? batch.relationship.type() != label : !batch.node.hasLabel(label)) {
                return null;
            }
        }
        Value[] values = new Value[keys.length];
        entity.properties(batch.property, selection);
        for (int found = 0; found < keys.length && batch.property.next(); found++) {
            values[ArrayUtils.indexOf(keys, batch.property.propertyKey())] = batch.property.propertyValue();
        }
        return values;
    }

    private void putMatch(int place, long id, Wire out) {
        out.putInt(place);
        if (onRelationships) {
            out.putLong(batch.relationship.sourceNodeReference()).putLong(batch.relationship.targetNodeReference());
        }
        out.putLong(id);
    }
}
