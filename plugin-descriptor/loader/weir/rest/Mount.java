package weir.rest;

import java.io.IOException;
import java.io.InputStream;
import javax.servlet.http.HttpServletRequest;
import javax.ws.rs.*;
import javax.ws.rs.core.Context;
import javax.ws.rs.core.Response;
import javax.ws.rs.core.UriInfo;

/** What server.unmanaged_extension_classes=weir.rest=/streams mounts. It hands every request to the adapter. */
@Path("/{path:.*}")
public final class Mount {
    public interface Handler {
        Response serve(HttpServletRequest request, String path, InputStream body) throws IOException;
    }

    private static volatile Handler handler;

    @Context
    private HttpServletRequest request;
    @Context
    private UriInfo uri;

    public static void serveWith(Handler newHandler) {
        handler = newHandler;
    }

    @GET
    public Response get() throws IOException {
        return post(InputStream.nullInputStream());
    }

    @DELETE
    public Response delete() throws IOException {
        return get();
    }

    @PUT
    public Response put(InputStream body) throws IOException {
        return post(body);
    }

    @PATCH
    public Response patch(InputStream body) throws IOException {
        return post(body);
    }

    @POST
    public Response post(InputStream body) throws IOException {
        Handler present = handler;
        return present != null ? present.serve(request, uri.getPath(false), body) : unavailable();
    }

    public static Response unavailable() {
        String body = "{\"error_code\":503,\"message\":\"Weir is off. neo4j.log says why.\"}";
        return Response.status(503).type("application/json").entity(body).build();
    }
}
