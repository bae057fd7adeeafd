package weir;

import java.io.IOException;
import org.neo4j.kernel.database.Database;
import org.neo4j.kernel.extension.ExtensionFactory;
import org.neo4j.kernel.extension.ExtensionType;
import org.neo4j.kernel.extension.context.ExtensionContext;
import org.neo4j.kernel.impl.factory.DbmsInfo;
import org.neo4j.kernel.internal.Version;
import org.neo4j.kernel.lifecycle.Lifecycle;
import org.neo4j.kernel.lifecycle.LifecycleAdapter;
import org.neo4j.logging.internal.LogService;

/** Where Neo4j finds Weir. It touches as little of Neo4j as it can, since it must run on any release. */
public final class WeirFactory extends ExtensionFactory<WeirFactory.Dependencies> {
    public interface Dependencies {
        Database database();

        LogService logService();
    }

    private static final String EXTENSION = "weir.port.Extension";

    /** A shared object belongs to one class loader, so all databases share it. */
    private static AdapterLoader adapter;

    public WeirFactory() {
        super(ExtensionType.DATABASE, "weir");
    }

    @Override
    public Lifecycle newInstance(ExtensionContext context, Dependencies dependencies) {
        if (context.dbmsInfo() == DbmsInfo.TOOL || dependencies.database().isSystem()) {
            return new LifecycleAdapter();
        }
        try {
            Class<?> extension = adapterFor(context.dbmsInfo()).loadClass(EXTENSION);
            return (Lifecycle) extension.getConstructor(Database.class).newInstance(dependencies.database());
        } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
            String reason = e instanceof UnsupportedOperationException ? e.getMessage()
                                                                       : "this build of it does not fit Neo4j "
                            + Version.getNeo4jVersion() + ": " + (e.getCause() == null ? e : e.getCause());
            dependencies.logService().getUserLog(WeirFactory.class).error("Weir is off: " + reason);
            return new LifecycleAdapter();
        }
    }

    private static synchronized AdapterLoader adapterFor(DbmsInfo server)
            throws IOException, ReflectiveOperationException {
        String version = Version.getNeo4jVersion();
        String line = version.startsWith("5.26.") ? "5" : version.startsWith("2026.") ? "2026" : null;
        if (line == null) {
            throw new UnsupportedOperationException("it supports Neo4j 5.26 and 2026.x, and this is " + version);
        }
        if (server != DbmsInfo.COMMUNITY) {
            throw new UnsupportedOperationException(
                    "it supports Community Edition only, and no cluster, and this edition is " + server.edition);
        }
        if (adapter == null) {
            AdapterLoader loader = new AdapterLoader(line);
            new LinkCheck(loader).check(EXTENSION);
            adapter = loader;
        }
        return adapter;
    }
}
