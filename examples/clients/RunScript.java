import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Runs each line of a file through the Neo4j JDBC driver. The arguments are the URL and the file. */
public class RunScript {
    public static void main(String[] arguments) throws Exception {
        try (var connection = DriverManager.getConnection(arguments[0])) {
            for (String line : Files.readAllLines(Path.of(arguments[1]))) {
                try (var statement = connection.createStatement()) {
                    if (!line.startsWith("//") && statement.execute(line)) {
                        print(statement.getResultSet());
                    }
                } catch (SQLException refusal) {
                    System.out.println("Refused: " + line + " " + refusal.getMessage());
                }
            }
        }
    }

    private static void print(ResultSet rows) throws SQLException {
        while (rows.next()) {
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                System.out.println(rows.getMetaData().getColumnName(i) + ": " + rows.getObject(i));
            }
        }
    }
}
