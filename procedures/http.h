/* Requests to Weir's mount on Neo4j's HTTP port. Neo4j has checked the password; the rest is checked here. */
#ifndef WEIR_HTTP_H
#define WEIR_HTTP_H

#include "procedures/database.h"

#define WEIR_HTTP_MAX_BODY WEIR_MIB

typedef enum {
    WEIR_HTTP_ANONYMOUS, /* the operator has put the path on dbms.security.http_auth_allowlist */
    WEIR_HTTP_PASSWORD_DUE,
    WEIR_HTTP_LOGGED_IN
} weir_http_log_in;

/* The request: the log-in (8 bits), then the sized method, path, query, the headers Content-Type, Accept, Host, Origin
 * and Sec-Fetch-Site, and the body. The response: the status (32 bits), the sized body, and sized names and values. */
void weir_http_serve(weir_database *database, weir_text request, weir_buffer *response);

typedef struct {
    weir_database *database; /* which the router has entered */
    weir_arena *arena;       /* lasts for the request */
    weir_text parts[2];      /* what the route's stars stand for: decoded, UTF-8, and ending with a NUL */
    weir_text query;         /* see weir_http_next_parameter */
    weir_value body;         /* the request's JSON, or null if it has no body */

    int status;               /* 200 unless the handler says otherwise */
    const char *content_type; /* JSON unless the handler says otherwise */
    weir_buffer out, headers; /* see weir_http_add_header */
} weir_http_call;

/* A failure is answered with Kafka Connect's {"error_code", "message"}. Its status is `call->status`, if that is 400
 * or more; otherwise 400 for WEIR_EDATA, 503 for WEIR_ERETRY and 500 for the rest. */
typedef bool weir_http_handler(weir_http_call *call, weir_error *err);

typedef struct {
    const char *method;
    const char *path; /* with no slash at either end; a star stands for one part */
    weir_http_handler *handle;
    bool for_json_clients; /* only if the request accepts JSON by name, and not HTML */
    bool may_be_anonymous; /* the operator may exempt it from the log-in */
    bool may_be_linked_to; /* from other sites, since it neither changes nor reveals anything */
} weir_http_route;

/* The first that matches is taken. It ends with a zeroed route. */
extern const weir_http_route weir_http_routes[];

/* Takes the next value of that name from `query`, decoded. False if there is no more. */
bool weir_http_next_parameter(weir_http_call *call, weir_text *query, const char *name, weir_text *value);
void weir_http_add_header(weir_http_call *call, const char *name, weir_text value);

#endif
