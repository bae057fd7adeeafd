package weir.port;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Unpacks libweir.so with the libraries that it needs, and loads it. */
final class NativeLibrary {
    private static final String PLATFORM =
            System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + System.getProperty("os.arch");

    private NativeLibrary() {
    }

    /** Returns null, or why the library will not load. */
    static String load(Path folder) {
        try {
            byte[] index = resource("index");
            if (index == null) {
                return "this jar has no native library for " + PLATFORM;
            }
            List<String> names = new String(index, StandardCharsets.UTF_8).lines().toList();
            try {
                loadFrom(folder, names);
            } catch (IOException | UnsatisfiedLinkError first) {
                loadFromTemporaryFolder(names, first);
            }
            Native.installZones();
            return null;
        } catch (IOException | RuntimeException | LinkageError e) {
            return "its native library will not load. It needs Linux with glibc 2.17 or later (musl will not do), and "
                    + "a data or temporary folder that is not mounted noexec: " + e;
        }
    }

    /** For a data folder that is mounted noexec. Once a library is mapped, its file is not needed. */
    private static void loadFromTemporaryFolder(List<String> names, Throwable firstFailure) throws IOException {
        try {
            Path folder = Files.createTempDirectory("weir");
            try {
                loadFrom(folder, names);
            } finally {
                removeAllBut(folder, List.of());
                Files.delete(folder);
            }
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new IOException(firstFailure.getMessage() + "; then " + e.getMessage(), e);
        }
    }

    private static void loadFrom(Path folder, List<String> names) throws IOException {
        removeAllBut(Files.createDirectories(folder), names);
        for (String name : names) {
            byte[] content = resource(name);
            Path file = folder.resolve(name);
            if (!Files.isRegularFile(file) || !Arrays.equals(content, Files.readAllBytes(file))) {
                // Writing in place would crash any process that has the old file mapped.
                Files.move(Files.write(folder.resolve("draft"), content), file, StandardCopyOption.ATOMIC_MOVE);
            }
        }
        System.load(folder.resolve("libweir.so").toAbsolutePath().toString());
    }

    private static void removeAllBut(Path folder, List<String> names) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.filter(each -> !names.contains(each.getFileName().toString())).toList()) {
                Files.delete(file);
            }
        }
    }

    private static byte[] resource(String name) throws IOException {
        try (InputStream in = Native.class.getResourceAsStream("/META-INF/weir/native/" + PLATFORM + "/" + name)) {
            return in == null ? null : in.readAllBytes();
        }
    }
}
