import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.connect.json.JsonConverter;

/** Has Kafka's JsonConverter read each file and write it again, a line for each. */
public class ReadEnvelopes {
    public static void main(String[] files) throws Exception {
        var converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", "true"), false);
        for (String file : files) {
            var read = converter.toConnectData("topic", Files.readAllBytes(Path.of(file)));
            System.out.write(converter.fromConnectData("topic", read.schema(), read.value()));
            System.out.println();
        }
    }
}
