package bench;

import org.neo4j.procedure.Name;
import org.neo4j.procedure.UserFunction;

/** The baseline of functions.py: a function so cheap that its time is that of the call. */
public class Floor {
    @UserFunction("java.floor")
    public double floor(@Name("x") double x) {
        return Math.floor(x);
    }
}
