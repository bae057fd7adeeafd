package weir.port;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Supplier;
import javax.servlet.http.HttpServletRequest;
import javax.ws.rs.core.Response;
import org.neo4j.server.rest.dbms.AuthorizedRequestWrapper;
import weir.rest.Mount;

/** Carries requests to procedures/http.h, and its responses back. */
record Http(Supplier<Engine> engine) implements Mount.Handler {
    /** One more than WEIR_HTTP_MAX_BODY, so that C can tell a body that is too large. */
    private static final int BODY_READ = (1 << 20) + 1;
    private static final List<String> HEADERS = List.of("Content-Type", "Accept", "Host", "Origin", "Sec-Fetch-Site");

    static void mount(Supplier<Engine> engine) {
        Mount.serveWith(new Http(engine));
    }

    @Override
    public Response serve(HttpServletRequest request, String path, InputStream body) throws IOException {
        Engine running = engine.get();
        if (running == null) {
            return Mount.unavailable();
        }
        ByteBuffer answer;
        try (Wire out = Wire.borrow()) {
            out.putByte(logInOf(request))
                    .putString(request.getMethod())
                    .putString(path)
                    .putString(request.getQueryString());
            HEADERS.forEach(name -> out.putString(request.getHeader(name)));
            out.putSized(body.readNBytes(BODY_READ));
            answer = Wire.reading(running.serve(running.handle, out.array(), out.size()));
        }
        Response.ResponseBuilder response = Response.status(answer.getInt());
        byte[] content = Wire.getSized(answer);
        while (answer.hasRemaining()) {
            response.header(Wire.getString(answer), Wire.getString(answer));
        }
        return response.entity(content.length > 0 ? content : null).build();
    }

    /** A weir_http_log_in. */
    private static int logInOf(HttpServletRequest request) {
        return switch (AuthorizedRequestWrapper.getLoginContextFromHttpServletRequest(request)
                        .subject()
                        .getAuthenticationResult()) {
            case SUCCESS -> 2;
            case PASSWORD_CHANGE_REQUIRED -> 1;
            default -> 0;
        };
    }
}
