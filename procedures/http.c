#include "procedures/http.h"

#include "core/json.h"
#include "procedures/database_parts.h"

#define JSON "application/json"

typedef struct {
    weir_http_log_in log_in;
    weir_text method, path, query, content_type, accept, host, origin, fetch_site, body;
} http_request;

static http_request read_request(weir_text bytes)
{
    weir_reader in = {.rest = bytes};
    http_request request = {.log_in = (weir_http_log_in)weir_get_u8(&in)};
    weir_text *fields[] = {&request.method,       &request.path,       &request.query,
                           &request.content_type, &request.accept,     &request.host,
                           &request.origin,       &request.fetch_site, &request.body};
    for (size_t i = 0; i < WEIR_COUNT(fields); i++)
        *fields[i] = weir_get_sized(&in);
    weir_text_take_prefix(&request.path, "/");
    weir_text_take_suffix(&request.path, "/");
    return request;
}

static int hex_digit(char c)
{
    c = weir_lower(c);
    return weir_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Absent if the text is malformed, or memory is out. */
static weir_text decode(weir_text text, char plus, weir_arena *arena)
{
    char *bytes = weir_arena_alloc(arena, text.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; bytes && i < text.size; i++) {
        int byte = text.data[i] == '+' ? plus : text.data[i];
        if (byte == '%') {
            if (i + 2 >= text.size || hex_digit(text.data[i + 1]) < 0 || hex_digit(text.data[i + 2]) < 0)
                return WEIR_NO_TEXT;
            byte = 16 * hex_digit(text.data[i + 1]) + hex_digit(text.data[i + 2]);
            i += 2;
        }
        bytes[size++] = (char)byte;
    }
    weir_text decoded = {bytes, size};
    return bytes && strlen(bytes) == size && weir_text_is_utf8(decoded) ? decoded : WEIR_NO_TEXT;
}

bool weir_http_next_parameter(weir_http_call *call, weir_text *query, const char *name, weir_text *value)
{
    for (weir_text pair; weir_text_split(query, '&', &pair);) {
        weir_text key;
        if (!weir_text_split(&pair, '=', &key) || !weir_text_is(key, name))
            continue;
        *value = decode(pair, ' ', call->arena);
        if (value->data)
            return true;
    }
    return false;
}

void weir_http_add_header(weir_http_call *call, const char *name, weir_text value)
{
    weir_put_sized(&call->headers, weir_text_of(name));
    weir_put_sized(&call->headers, value);
}

static bool path_matches(const char *pattern, weir_text path, weir_http_call *call)
{
    weir_text wanted = weir_text_of(pattern);
    size_t stars = 0;
    for (weir_text part, given;;) {
        bool more = weir_text_split(&wanted, '/', &part);
        if (more != weir_text_split(&path, '/', &given))
            return false;
        if (!more)
            return true;
        if (weir_text_is(part, "*") && stars < WEIR_COUNT(call->parts)) {
            call->parts[stars] = decode(given, '+', call->arena);
            if (call->parts[stars++].size == 0)
                return false;
        } else if (!weir_text_equal(part, given)) {
            return false;
        }
    }
}

static bool refuse(weir_http_call *call, int status, const char *message, weir_error *err)
{
    call->status = status;
    return weir_fail(err, WEIR_EDATA, "%s", message);
}

static const weir_http_route *find_route(const http_request *request, weir_http_call *call, bool *path_exists)
{
    bool json_client = weir_text_contains(request->accept, JSON) && !weir_text_contains(request->accept, "text/html");
    weir_text method = weir_text_is(request->method, "HEAD") ? WEIR_TEXT("GET") : request->method;
    for (const weir_http_route *route = weir_http_routes; route->method; route++) {
        if ((route->for_json_clients && !json_client) || !path_matches(route->path, request->path, call))
            continue;
        *path_exists = true;
        if (weir_text_is(method, route->method))
            return route;
    }
    return NULL;
}

/* A browser sends its stored password along with a request that another site's page has made. It says where the
 * request came from in Sec-Fetch-Site, which survives a proxy; but over plain HTTP, only in Origin. */
static bool is_from_another_site(const http_request *request)
{
    if (request->fetch_site.data)
        return !weir_text_is(request->fetch_site, "same-origin") && !weir_text_is(request->fetch_site, "none");
    weir_text origin = request->origin;
    return origin.data && !((weir_text_take_prefix(&origin, "http://") || weir_text_take_prefix(&origin, "https://")) &&
                            weir_text_equal_loosely(origin, request->host));
}

static bool admit(const http_request *request, const weir_http_route *route, weir_http_call *call, weir_error *err)
{
    if (request->log_in == WEIR_HTTP_PASSWORD_DUE)
        return refuse(call, 403, "This account's password must be changed first.", err);
    if (request->log_in != WEIR_HTTP_LOGGED_IN && !(route && route->may_be_anonymous))
        return refuse(call, 403, "This path needs a log-in: take it off dbms.security.http_auth_allowlist.", err);
    if (is_from_another_site(request) && !(route && route->may_be_linked_to))
        return refuse(call, 403, "Requests made by another site's page are refused.", err);
    return true;
}

static bool read_body(const http_request *request, weir_http_call *call, weir_error *err)
{
    weir_text parameters = request->content_type;
    weir_text type = WEIR_NO_TEXT;
    weir_text_split(&parameters, ';', &type);
    if (request->body.size > WEIR_HTTP_MAX_BODY)
        return refuse(call, 413, "The body is larger than 1 MiB.", err);
    if (request->body.size == 0)
        return true;
    if (!weir_text_is_loosely(weir_text_trim(type), JSON))
        return refuse(call, 415, "The Content-Type must be " JSON ".", err);
    return weir_json_read(request->body, call->arena, &call->body, err) || weir_fail_in(err, "The body");
}

static bool answer(const http_request *request, weir_http_call *call, weir_error *err)
{
    bool path_exists = false;
    const weir_http_route *route = find_route(request, call, &path_exists);
    if (!admit(request, route, call, err))
        return false;
    if (!route)
        return path_exists ? refuse(call, 405, "HTTP 405 Method Not Allowed", err)
                           : refuse(call, 404, "HTTP 404 Not Found", err);
    if (!read_body(request, call, err) || !weir_database_enter(call->database, err))
        return false;
    bool ok = route->handle(call, err);
    weir_database_leave(call->database);
    return ok && weir_buffer_check(&call->out, err);
}

static void put_failure(weir_http_call *call, const weir_error *err)
{
    if (call->status < 400)
        call->status = err->code == WEIR_EDATA ? 400 : err->code == WEIR_ERETRY ? 503 : 500;
    call->content_type = JSON;
    weir_buffer_clear(&call->out);
    weir_put_u8(&call->out, '{');
    weir_json_put_integer_member(&call->out, "error_code", call->status);
    weir_json_put_string_member(&call->out, "message", weir_text_of(err->message));
    weir_put_u8(&call->out, '}');
}

void weir_http_serve(weir_database *database, weir_text request, weir_buffer *response)
{
    weir_arena arena = {0};
    weir_error err;
    http_request parsed = read_request(request);
    weir_http_call call = {
        .database = database, .arena = &arena, .query = parsed.query, .status = 200, .content_type = JSON};
    if (!answer(&parsed, &call, &err))
        put_failure(&call, &err);
    if (call.out.size > 0)
        weir_http_add_header(&call, "Content-Type", weir_text_of(call.content_type));
    weir_http_add_header(&call, "Cache-Control", WEIR_TEXT("no-store"));
    weir_http_add_header(&call, "X-Content-Type-Options", WEIR_TEXT("nosniff"));
    weir_put_i32(response, call.status);
    weir_put_sized(response, weir_buffer_text(&call.out));
    weir_put_text(response, weir_buffer_text(&call.headers));
    response->failed |= call.out.failed || call.headers.failed;
    weir_buffer_free(&call.out);
    weir_buffer_free(&call.headers);
    weir_arena_free(&arena);
}
