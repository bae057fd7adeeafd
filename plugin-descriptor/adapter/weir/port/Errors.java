package weir.port;

import org.neo4j.gqlstatus.ErrorGqlStatusObject;
import org.neo4j.gqlstatus.GqlHelper;
import org.neo4j.graphdb.TransientFailureException;
import org.neo4j.internal.kernel.api.exceptions.ProcedureException;
import org.neo4j.kernel.api.exceptions.Status;

/** What clients are told. */
final class Errors {
    /** Drivers retry a transaction that ends with this. */
    static final class TryAgain extends TransientFailureException {
        private static final long serialVersionUID = 1;

        TryAgain(String message) {
            super(gql(message), message);
        }

        @Override
        public Status status() {
            return Status.Transaction.Outdated;
        }
    }

    static final class CallFailed extends ProcedureException {
        private static final long serialVersionUID = 1;

        /** False for an outage, which a sink whose template made the call must not blame on a record. */
        final boolean blamesInput;

        CallFailed(Object name, RuntimeException cause) {
            this(name + ": " + cause.getMessage(), !(cause instanceof Native.Failure own) || own.blamesInput);
        }

        CallFailed(String message, boolean blamesInput) {
            super(gql(message), Status.Procedure.ProcedureCallFailed, "%s", message);
            this.blamesInput = blamesInput;
        }
    }

    private Errors() {
    }

    private static ErrorGqlStatusObject gql(String message) {
        return GqlHelper.get50N00("Weir", message);
    }
}
