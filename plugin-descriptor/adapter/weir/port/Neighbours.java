package weir.port;

import java.nio.ByteBuffer;
import org.neo4j.exceptions.KernelException;
import org.neo4j.graphdb.Direction;
import org.neo4j.storageengine.api.RelationshipSelection;

/** Reads a node with its relationships (see core/document/stored.c). */
final class Neighbours {
    /** Values of weir_link_choice. */
    private static final int OUTGOING_LOCKED = 1, INCOMING = 2;

    private Neighbours() {
    }

    static void answer(Batch batch, ByteBuffer in, Wire out) throws KernelException {
        int choice = in.get();
        long id = in.getLong();
        if (choice == OUTGOING_LOCKED) {
            batch.kernel.locks().acquireExclusiveNodeLock(id);
        }
        if (batch.seek(false, id) == null) {
            return;
        }
        batch.putLabels(batch.node.labels().all(), out);
        batch.putProperties(batch.node, out);
        var link = batch.neighbour;
        batch.node.relationships(
                link, RelationshipSelection.selection(choice == INCOMING ? Direction.INCOMING : Direction.OUTGOING));
        while (link.next()) {
            out.putLong(link.relationshipReference()).putLong(link.otherNodeReference());
            out.putString(batch.kernel.tokenRead().relationshipTypeName(link.type()));
            batch.putProperties(link, out);
            boolean exists = batch.seek(false, link.otherNodeReference()) != null;
            batch.putLabels(exists ? batch.node.labels().all() : new int[0], out);
        }
    }
}
