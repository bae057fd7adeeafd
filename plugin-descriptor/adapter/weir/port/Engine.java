package weir.port;

import java.lang.ref.Cleaner;
import java.nio.file.Path;

/**
 * A weir_database (see ext/engine.c). It is freed only once this object is unreachable, which no call, transaction or
 * stream lets it be: that is why the native methods are not static. Any of them may throw a Native.Failure.
 */
final class Engine {
    private static final Cleaner CLEANER = Cleaner.create();

    final long handle;

    Engine(Port port, String database, String databaseId, Path configuration, Path state) {
        try (Wire names = Wire.borrow()) {
            names.putString(database).putString(databaseId);
            names.putString(configuration.toString()).putString(state.toString());
            handle = start(port, names.array(), names.size());
        }
        long started = handle;
        CLEANER.register(this, () -> free(started));
    }

    private static native long start(Port port, byte[] names, int size);

    private static native void free(long engine);

    native void stop(long engine);

    native void admit(long engine);

    native void committed(long engine);

    /** The stream's handle and then the rows; or null, if there is neither. */
    native byte[] call(long engine, long transaction, int procedure, byte[] arguments, int size);

    /** Whether the stream has ended, and then the rows. */
    native byte[] nextRows(long stream);

    native void closeStream(long stream, int handed);

    native byte[] serve(long engine, byte[] request, int size);

    native long newTransaction(long engine);

    native byte[] messages(long transaction);

    /** Takes a weir_ending. */
    native void endTransaction(long transaction, int ending);
}
