package weir;

import java.io.IOException;
import java.lang.reflect.Member;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Type;

/**
 * The adapter uses Neo4j's internals, which can change in any release, and the JVM would notice only in the middle of
 * someone's commit. So all that the adapter refers to is looked up before any of it runs.
 */
final class LinkCheck {
    /** Tags in a class file's constant pool. */
    private static final int CLASS = 7, FIELD = 9, INTERFACE_METHOD = 11;

    private final AdapterLoader loader;
    private final Set<String> seen = new HashSet<>();

    LinkCheck(AdapterLoader loader) {
        this.loader = loader;
    }

    void check(String name) throws IOException, ReflectiveOperationException {
        if (!seen.add(name) || !name.startsWith("weir.port.") && !name.startsWith("org.neo4j.")) {
            return;
        }
        loader.loadClass(name);
        if (name.startsWith("org.neo4j.")) {
            return;
        }
        ClassReader code = new ClassReader(loader.codeOf(name));
        char[] scratch = new char[code.getMaxStringLength()];
        for (int i = 1; i < code.getItemCount(); i++) {
            int at = code.getItem(i);
            int tag = at == 0 ? 0 : code.readByte(at - 1);
            if (tag == CLASS) {
                check(code.readUTF8(at, scratch).replace('/', '.'));
            } else if (tag >= FIELD && tag <= INTERFACE_METHOD) {
                String owner = code.readClass(at, scratch).replace('/', '.');
                int member = code.getItem(code.readUnsignedShort(at + 2));
                String wanted = code.readUTF8(member, scratch) + " " + code.readUTF8(member + 2, scratch);
                if (owner.startsWith("org.neo4j.") && seen.add(owner + wanted)
                        && !has(loader.loadClass(owner), wanted)) {
                    throw new NoSuchMethodException(owner + "." + wanted);
                }
            }
        }
    }

    private static boolean has(Class<?> type, String wanted) {
        if (type == null) {
            return false;
        }
        String name = wanted.substring(0, wanted.indexOf(' '));
        Stream<String> descriptors = name.equals("<init>")
                ? Stream.of(type.getDeclaredConstructors()).map(Type::getConstructorDescriptor)
                : wanted.contains("(")
                ? named(type.getDeclaredMethods(), name).map(Type::getMethodDescriptor)
                : named(type.getDeclaredFields(), name).map(field -> Type.getDescriptor(field.getType()));
        return descriptors.anyMatch(wanted.substring(name.length() + 1)::equals)
                || !name.equals("<init>")
                && (has(type.isInterface() ? Object.class : type.getSuperclass(), wanted)
                        || Stream.of(type.getInterfaces()).anyMatch(each -> has(each, wanted)));
    }

    private static <T extends Member> Stream<T> named(T[] members, String name) {
        return Stream.of(members).filter(member -> member.getName().equals(name));
    }
}
