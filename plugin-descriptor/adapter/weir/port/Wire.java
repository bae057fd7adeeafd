package weir.port;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Entity;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Path;
import org.neo4j.graphdb.Relationship;
import org.neo4j.kernel.api.database.enrichment.ValuesReader;
import org.neo4j.kernel.impl.util.ValueUtils;
import org.neo4j.values.AnyValue;
import org.neo4j.values.SequenceValue;
import org.neo4j.values.ValueMapper;
import org.neo4j.values.storable.*;
import org.neo4j.values.utils.TemporalUtil;
import org.neo4j.values.virtual.MapValue;

/**
 * Bytes on their way to C, as core/buffer.h and core/wire.h read them, and the reading of what C wrote.
 *
 * <p>A node is its id, its labels and its properties. A relationship is the same, with its type as its one label, and
 * then its two nodes. A path is a list of its nodes and relationships in turn.
 */
final class Wire implements AutoCloseable {
    private static final int PATH = 64, NODE = 65, RELATIONSHIP = 66;
    private static final int MAX_DEPTH = 200, MAX_SIZE = 256 << 20, KEPT_SIZE = 1 << 20;

    private static final ThreadLocal<Wire> SPARE = ThreadLocal.withInitial(Wire::new);
    private static final ClassValue<ValuesReader> TYPES = new ClassValue<>() {
        @Override
        protected ValuesReader computeValue(Class<?> type) {
            return ValuesReader.forValueClass(type.asSubclass(AnyValue.class));
        }
    };

    private ByteBuffer bytes = allocate(512);
    private boolean borrowed;
    private ValueMapper<Object> entities;
    private int depth;

    /** An empty one, to be closed. Calls nest, as when a sink's query publishes, and only the outermost is reused. */
    static Wire borrow() {
        Wire spare = SPARE.get();
        Wire wire = spare.borrowed ? new Wire() : spare;
        wire.borrowed = true;
        return wire;
    }

    @Override
    public void close() {
        bytes = bytes.capacity() > KEPT_SIZE ? allocate(512) : bytes.clear();
        borrowed = false;
        entities = null;
        depth = 0;
    }

    /** Lets {@link #putValue} look up the nodes and relationships that it meets. */
    Wire withEntities(ValueMapper<Object> mapper) {
        entities = mapper;
        return this;
    }

    byte[] array() {
        return bytes.array();
    }

    int size() {
        return bytes.position();
    }

    /** Moves what has been written to the end of a buffer in C. */
    void moveTo(long buffer) {
        Native.append(buffer, array(), 0, size());
        bytes.clear();
    }

    Wire putByte(int value) {
        room(1).put((byte) value);
        return this;
    }

    Wire putBoolean(boolean value) {
        return putByte(value ? 1 : 0);
    }

    Wire putInt(int value) {
        room(4).putInt(value);
        return this;
    }

    Wire putLong(long value) {
        room(8).putLong(value);
        return this;
    }

    Wire putSized(byte[] value) {
        room(4L + value.length).putInt(value.length).put(value);
        return this;
    }

    Wire putString(String value) {
        return value == null ? putInt(-1) : putSized(value.getBytes(StandardCharsets.UTF_8));
    }

    Wire putStrings(List<String> values) {
        putInt(values.size());
        values.forEach(this::putString);
        return this;
    }

    /** A count, then each name and value: a map without its type byte. */
    Wire putMembers(Map<String, ?> members) {
        putInt(members.size());
        members.forEach((name, value) -> putString(name).putValue(ValueUtils.asAnyValue(value)));
        return this;
    }

    static boolean hasForm(AnyValue value) {
        return TYPES.get(value.getClass()).id() <= ValuesReader.MAP.id();
    }

    Wire putValue(AnyValue value) {
        if (++depth > MAX_DEPTH) {
            throw new IllegalArgumentException("a value is nested more than " + MAX_DEPTH + " levels deep");
        }
        ValuesReader type = TYPES.get(value.getClass());
        switch (type) {
        case NODE, RELATIONSHIP -> putEntity((Entity) value.map(entities));
        case PATH -> {
            Path path = (Path) value.map(entities);
            putByte(PATH).putInt(2 * path.length() + 1);
            path.forEach(this::putEntity);
        }
        default -> putByte(type.id()).putContent(type, value);
        }
        depth--;
        return this;
    }

    private void putContent(ValuesReader type, AnyValue value) {
        switch (type) {
        case NO_VALUE -> {
        }
        case BOOLEAN -> putBoolean(((BooleanValue) value).booleanValue());
        case BYTE -> putByte(((ByteValue) value).value());
        case SHORT -> room(2).putShort(((ShortValue) value).value());
        case INT -> putInt(((IntValue) value).value());
        case LONG -> putLong(((LongValue) value).value());
        case FLOAT -> room(4).putFloat(((FloatValue) value).value());
        case DOUBLE -> room(8).putDouble(((DoubleValue) value).value());
        case CHAR -> room(2).putChar(((CharValue) value).value());
        case STRING -> putString(((TextValue) value).stringValue());
        case BYTE_ARRAY -> putSized(((ByteArray) value).asObjectCopy());
        case POINT -> putPoint((PointValue) value);
        case DURATION -> putDuration((DurationValue) value);
        case DATE -> putLong(((DateValue) value).asObjectCopy().toEpochDay());
        case LOCAL_TIME -> putLong(((LocalTimeValue) value).asObjectCopy().toNanoOfDay());
        case TIME -> putTime(((TimeValue) value).asObjectCopy());
        case LOCAL_DATE_TIME -> putLocalDateTime(((LocalDateTimeValue) value).asObjectCopy());
        case DATE_TIME -> putDateTime(((DateTimeValue) value).asObjectCopy());
        case LIST -> {
            putInt(((SequenceValue) value).intSize());
            ((SequenceValue) value).forEach(this::putValue);
        }
        case MAP -> {
            putInt(((MapValue) value).size());
            ((MapValue) value).foreach((name, member) -> putString(name).putValue(member));
        }
        default -> putArray(type, value);
        }
    }

    private void putArray(ValuesReader type, AnyValue value) {
        if (type.id() > ValuesReader.MAP.id()) {
            throw new IllegalArgumentException("Weir has no form for a value of the type " + value.getTypeName()
                    + ": convert it with toFloatList(), toIntegerList() or toString()");
        }
        ValuesReader itemType = ValuesReader.BY_ID.get((byte) (type.id() - 1));
        putInt(((SequenceValue) value).intSize());
        ((SequenceValue) value).forEach(item -> putContent(itemType, item));
    }

    private void putPoint(PointValue point) {
        putInt(point.getCoordinateReferenceSystem().getCode());
        for (double coordinate : point.coordinate()) {
            room(8).putDouble(coordinate);
        }
    }

    private void putDuration(DurationValue duration) {
        putLong(duration.get(ChronoUnit.MONTHS)).putLong(duration.get(ChronoUnit.DAYS));
        putLong(duration.get(ChronoUnit.SECONDS)).putInt((int) duration.get(ChronoUnit.NANOS));
    }

    private void putTime(OffsetTime time) {
        putLong(TemporalUtil.getNanosOfDayUTC(time)).putInt(time.getOffset().getTotalSeconds());
    }

    private void putLocalDateTime(LocalDateTime moment) {
        putLong(moment.toEpochSecond(ZoneOffset.UTC)).putInt(moment.getNano());
    }

    private void putDateTime(ZonedDateTime moment) {
        putLong(moment.toEpochSecond()).putInt(moment.getNano());
        putInt(moment.getZone() instanceof ZoneOffset ? 2 * moment.getOffset().getTotalSeconds()
                                                      : 2 * TimeZones.map(moment.getZone().getId()) + 1);
    }

    private void putEntity(Entity entity) {
        if (entity instanceof Relationship relationship) {
            putByte(RELATIONSHIP).putImage(relationship, List.of(relationship.getType().name()));
            putNode(relationship.getStartNode());
            putNode(relationship.getEndNode());
        } else {
            putByte(NODE).putNode((Node) entity);
        }
    }

    private void putNode(Node node) {
        List<String> labels = new ArrayList<>();
        node.getLabels().forEach(label -> labels.add(label.name()));
        putImage(node, labels);
    }

    @SuppressWarnings("removal") // the numeric id is part of the Streams format
    private void putImage(Entity entity, List<String> labels) {
        putLong(entity.getId()).putStrings(labels).putMembers(entity.getAllProperties());
    }

    private ByteBuffer room(long more) {
        if (more > bytes.remaining()) {
            if (size() + more > MAX_SIZE) {
                throw new IllegalArgumentException("Weir takes values of up to " + (MAX_SIZE >> 20) + " MiB a call");
            }
            bytes = allocate((int) Math.min(MAX_SIZE, 2 * (size() + more))).put(bytes.flip());
        }
        return bytes;
    }

    private static ByteBuffer allocate(int size) {
        return reading(new byte[size]);
    }

    static ByteBuffer reading(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static AnyValue getValue(ByteBuffer in) {
        return ValuesReader.from(in);
    }

    /** Null for absent bytes. */
    static byte[] getSized(ByteBuffer in) {
        int size = in.getInt();
        byte[] bytes = size < 0 ? null : new byte[size];
        if (bytes != null) {
            in.get(bytes);
        }
        return bytes;
    }

    static String getString(ByteBuffer in) {
        byte[] bytes = getSized(in);
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    static List<String> getStrings(ByteBuffer in) {
        List<String> strings = new ArrayList<>();
        for (int count = in.getInt(); count > 0; count--) {
            strings.add(getString(in));
        }
        return strings;
    }
}
