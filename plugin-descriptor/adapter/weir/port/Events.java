package weir.port;

import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.neo4j.values.AnyValue;
import org.neo4j.values.storable.ValueRepresentation;
import org.neo4j.values.virtual.ListValue;

/** A template's batch, which notes how far UNWIND has got, so that a failure points to its record. */
final class Events extends ListValue {
    private final AnyValue[] items;
    private final long size;
    int lastTaken = -1;

    Events(ByteBuffer in) {
        size = in.remaining();
        items = new AnyValue[in.getInt()];
        for (int i = 0; i < items.length; i++) {
            items[i] = Wire.getValue(in);
        }
    }

    @Override
    public AnyValue value(long offset) {
        lastTaken = (int) offset;
        return items[lastTaken];
    }

    @Override
    public Iterator<AnyValue> iterator() {
        return IntStream.range(0, items.length).mapToObj(this::value).iterator();
    }

    @Override
    public long actualSize() {
        return items.length;
    }

    @Override
    public IterationPreference iterationPreference() {
        return IterationPreference.RANDOM_ACCESS;
    }

    @Override
    public ValueRepresentation itemValueRepresentation() {
        return ValueRepresentation.ANYTHING;
    }

    @Override
    public long estimatedHeapUsage() {
        return size;
    }
}
