package weir.port;

import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.neo4j.values.storable.TimeZones;

/** The entry points of libweir.so that need no database (see ext/library.c), and what it calls back. */
final class Native {
    /** A weir_error. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
        private static final int WEIR_EDATA = 1;

        final boolean blamesInput;

        Failure(int code, byte[] message) {
            super(new String(message, StandardCharsets.UTF_8), null, false, false);
            blamesInput = code == WEIR_EDATA;
        }
    }

    private static final int NO_OFFSET = Integer.MIN_VALUE;

    private Native() {
    }

    static void installZones() {
        List<String> names = new ArrayList<>();
        for (short zone = 0; TimeZones.validZoneId(zone); zone++) {
            names.add(TimeZones.map(zone));
        }
        try (Wire table = Wire.borrow().putStrings(names)) {
            installZones(table.array(), table.size());
        }
    }

    /** Called from C. */
    static int offsetAt(int zone, long seconds) {
        try {
            ZoneId id = ZoneId.of(TimeZones.map((short) zone));
            return id.getRules().getOffset(Instant.ofEpochSecond(seconds)).getTotalSeconds();
        } catch (DateTimeException e) {
            return NO_OFFSET;
        }
    }

    private static native void installZones(byte[] names, int size);

    static native byte[] describeProcedures();

    static native byte[] callFunction(long function, byte[] arguments, int size);

    /** For a result that is a number or a boolean, which then needs no array. */
    static native long callFunctionForBits(long function, byte[] arguments, int size);

    static native void append(long buffer, byte[] bytes, int offset, int size);
}
