package weir;

import java.io.IOException;
import java.io.InputStream;

/** Loads the adapter for one Neo4j line, whose classes lie in the jar under names that Neo4j's scan passes over. */
final class AdapterLoader extends ClassLoader {
    private final String folder;

    AdapterLoader(String line) {
        super(AdapterLoader.class.getClassLoader());
        folder = "META-INF/weir/line-" + line + "/";
    }

    byte[] codeOf(String name) throws IOException, ClassNotFoundException {
        try (InputStream in = getParent().getResourceAsStream(folder + name.replace('.', '/') + ".bytecode")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            return in.readAllBytes();
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try {
            byte[] code = codeOf(name);
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
