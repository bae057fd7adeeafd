#include "core/formats/registry.h"

#include "core/formats/names.h"
#include "core/json.h"
#include "core/kafka_client.h"
#include "core/security/key_store.h"

#include <curl/curl.h>

#define MAX_ANSWER_SIZE (8 * WEIR_MIB)
#define CONTENT_TYPE "application/vnd.schemaregistry.v1+json"
enum { CONNECT_TIMEOUT_MS = 5000, READ_TIMEOUT_MS = 15000, MAX_ADDRESSES = 16 };

typedef struct {
    CURL *handle;
    struct curl_slist *headers;
    weir_buffer answer;
    char problem[CURL_ERROR_SIZE];
    bool failed; /* an option could not be set */
} request;

#define SET(request, option, value)                                                                                    \
    ((request)->failed |= curl_easy_setopt((request)->handle, option, value) != CURLE_OK)

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void weir_registry_close(weir_registry *registry)
{
    if (registry->connections)
        curl_multi_cleanup(registry->connections);
    registry->connections = NULL;
}

static size_t receive(char *bytes, size_t size, size_t count, void *answer)
{
    weir_buffer *buffer = answer;
    if (buffer->size + size * count > MAX_ANSWER_SIZE)
        return CURL_WRITEFUNC_ERROR;
    weir_put(buffer, bytes, size * count);
    return buffer->failed ? CURL_WRITEFUNC_ERROR : size * count;
}

static void add_header(request *self, const char *start, weir_text value, weir_arena *arena)
{
    if (!value.data)
        return;
    const char *line = weir_arena_printf(arena, "%s%s", start, value.data).data;
    struct curl_slist *longer = line ? curl_slist_append(self->headers, line) : NULL;
    self->failed |= !longer;
    self->headers = longer ? longer : self->headers;
}

static void set_pem(request *self, CURLoption option, weir_text pem)
{
    struct curl_blob blob = {(void *)pem.data, pem.size, CURL_BLOB_COPY};
    if (pem.data)
        SET(self, option, &blob);
}

static void set_tls(request *self, const weir_text *options)
{
    const char *authorities = options[WEIR_REGISTRY_CA_FILE].data;
    if (!authorities && !options[WEIR_REGISTRY_CA_PEM].data)
        authorities = weir_system_authorities();
    const char *keystore = options[WEIR_REGISTRY_KEYSTORE].data;
    weir_text password = options[keystore ? WEIR_REGISTRY_KEYSTORE_PASSWORD : WEIR_REGISTRY_KEY_PASSWORD];
    weir_text host_check = options[WEIR_REGISTRY_HOST_CHECK];
    SET(self, CURLOPT_CAINFO, authorities);
    SET(self, CURLOPT_CAPATH, (const char *)NULL);
    SET(self, CURLOPT_SSLCERT, keystore ? keystore : options[WEIR_REGISTRY_CERTIFICATE_FILE].data);
    SET(self, CURLOPT_SSLCERTTYPE, keystore ? "P12" : "PEM");
    SET(self, CURLOPT_SSLKEY, options[WEIR_REGISTRY_KEY_FILE].data);
    /* With no password at all, OpenSSL would ask for one at the terminal. */
    SET(self, CURLOPT_KEYPASSWD, password.data ? password.data : "");
    set_pem(self, CURLOPT_CAINFO_BLOB, options[WEIR_REGISTRY_CA_PEM]);
    set_pem(self, CURLOPT_SSLCERT_BLOB, options[WEIR_REGISTRY_CERTIFICATE_PEM]);
    set_pem(self, CURLOPT_SSLKEY_BLOB, options[WEIR_REGISTRY_KEY_PEM]);
    if (host_check.data && (host_check.size == 0 || weir_text_is_loosely(host_check, "none")))
        SET(self, CURLOPT_SSL_VERIFYHOST, 0L);
}

static long milliseconds(weir_text option, int64_t usual)
{
    int64_t given = 0;
    return weir_text_to_integer(option, &given) ? given : usual;
}

/* Redirects are not followed, so credentials go only where the settings say. */
static void prepare(request *self, const weir_text *options, const char *url, weir_text body, weir_arena *arena)
{
    long connect_timeout = milliseconds(options[WEIR_REGISTRY_CONNECT_TIMEOUT], CONNECT_TIMEOUT_MS);
    SET(self, CURLOPT_URL, url);
    SET(self, CURLOPT_PROTOCOLS_STR, "http,https");
    SET(self, CURLOPT_PATH_AS_IS, 1L);
    SET(self, CURLOPT_PROXY, "");
    SET(self, CURLOPT_NOSIGNAL, 1L);
    SET(self, CURLOPT_QUICK_EXIT, 1L); /* a name that is still being resolved is not waited for */
    SET(self, CURLOPT_CONNECTTIMEOUT_MS, connect_timeout);
    SET(self, CURLOPT_TIMEOUT_MS, connect_timeout + milliseconds(options[WEIR_REGISTRY_READ_TIMEOUT], READ_TIMEOUT_MS));
    SET(self, CURLOPT_ERRORBUFFER, self->problem);
    SET(self, CURLOPT_WRITEFUNCTION, receive);
    SET(self, CURLOPT_WRITEDATA, &self->answer);
    SET(self, CURLOPT_USERAGENT, "weir");
    SET(self, CURLOPT_USERPWD, options[WEIR_REGISTRY_USER_INFO].data);
    set_tls(self, options);
    add_header(self, "Accept: ", WEIR_TEXT(CONTENT_TYPE ", application/json"), arena);
    add_header(self, "Authorization: Bearer ", options[WEIR_REGISTRY_TOKEN], arena);
    add_header(self, "target-sr-cluster: ", options[WEIR_REGISTRY_CLUSTER], arena);
    add_header(self, "Confluent-Identity-Pool-Id: ", options[WEIR_REGISTRY_POOL], arena);
    if (body.data) {
        add_header(self, "Content-Type: ", WEIR_TEXT(CONTENT_TYPE), arena);
        SET(self, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
        SET(self, CURLOPT_POSTFIELDS, body.data);
    }
    SET(self, CURLOPT_HTTPHEADER, self->headers);
}

static bool is_cancelled(const weir_registry *registry)
{
    return registry->cancel && *registry->cancel;
}

static bool perform(weir_registry *registry, request *self, weir_error *err)
{
    CURLM *connections = registry->connections;
    int running = 1;
    CURLMcode trouble = curl_multi_add_handle(connections, self->handle);
    while (!trouble && running && !is_cancelled(registry)) {
        trouble = curl_multi_perform(connections, &running);
        if (!trouble && running)
            trouble = curl_multi_poll(connections, NULL, 0, WEIR_POLL_SLICE_MS, NULL);
    }
    const CURLMsg *end = curl_multi_info_read(connections, &running);
    CURLcode result = end ? end->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(connections, self->handle);
    if (result == CURLE_WRITE_ERROR && !self->answer.failed)
        return weir_fail(err, WEIR_ERETRY, "its answer is above the limit of %zu MiB", MAX_ANSWER_SIZE / WEIR_MIB);
    return result == CURLE_OK || weir_fail(err, WEIR_ERETRY, "%s",
                                           trouble            ? curl_multi_strerror(trouble)
                                           : self->problem[0] ? self->problem
                                                              : curl_easy_strerror(result));
}

static bool interpret(request *self, weir_arena *arena, weir_value *answer, weir_error *err)
{
    long status = 0;
    curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &status);
    weir_text text = weir_arena_copy(arena, weir_buffer_text(&self->answer));
    if (!text.data)
        return weir_fail_memory(err);
    if (!weir_json_read(text, arena, answer, err))
        *answer = (weir_value){0};
    if (status == 200)
        return answer->kind == WEIR_MAP || weir_fail(err, WEIR_ERETRY, "its answer is not a JSON object");
    /* A wrong path, or a proxy with nothing behind it, gives 404 too, but not these codes. */
    int64_t code = weir_as_integer(weir_field(answer, "error_code"));
    bool refuses = (status == 404 && code >= 40401 && code <= 40403) || ((status == 409 || status == 422) && code != 0);
    weir_text message = weir_as_text(weir_field(answer, "message"));
    weir_error_set(err, refuses ? WEIR_EDATA : WEIR_ERETRY, "HTTP %ld%s%.*s", status, message.size ? ", " : "",
                   WEIR_SHOW(message));
    if (status == 401 || status == 403)
        weir_error_advise(err, "Check basic.auth.user.info or bearer.auth.token");
    else if (status / 100 == 3 || (status == 404 && !refuses))
        weir_error_advise(err, "Check schema.registry.url");
    return false;
}

static bool ask_at(weir_registry *registry, weir_text address, weir_text path, weir_text body, weir_arena *arena,
                   weir_value *answer, weir_error *err)
{
    weir_text_take_suffix(&address, "/");
    const char *url = weir_arena_printf(arena, "%.*s%.*s", WEIR_ALL(address), WEIR_ALL(path)).data;
    request self = {.handle = url ? curl_easy_init() : NULL};
    if (self.handle)
        prepare(&self, registry->format->options, url, body, arena);
    bool ok = ((self.handle && !self.failed) || weir_fail_memory(err)) && perform(registry, &self, err) &&
              interpret(&self, arena, answer, err);
    curl_easy_cleanup(self.handle);
    curl_slist_free_all(self.headers);
    weir_buffer_free(&self.answer);
    return ok || weir_fail_in(err, "the schema registry at %.*s", WEIR_SHOW(address));
}

bool weir_registry_ask(weir_registry *registry, weir_text path, weir_text body, weir_arena *arena, weir_value *answer,
                       weir_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    if (!registry->connections && !(registry->connections = curl_multi_init()))
        return weir_fail_memory(err);
    weir_text list = registry->format->options[WEIR_REGISTRY_URLS];
    weir_text addresses[MAX_ADDRESSES];
    size_t count = 0;
    while (count < MAX_ADDRESSES && weir_text_split(&list, ',', &addresses[count]))
        count++;
    weir_error_set(err, WEIR_ERETRY, "no schema.registry.url is set");
    for (size_t tried = 0; tried < count && err->code == WEIR_ERETRY; tried++) {
        size_t next = (registry->preferred + tried) % count;
        if (ask_at(registry, weir_text_trim(addresses[next]), path, body, arena, answer, err)) {
            registry->preferred = next;
            return true;
        }
    }
    return false;
}

void weir_registry_put_subject(weir_buffer *path, weir_text subject)
{
    bool only_dots = weir_text_is(subject, ".") || weir_text_is(subject, "..");
    weir_put_string(path, "/subjects/");
    for (size_t i = 0; i < subject.size; i++) {
        char c = subject.data[i];
        if (weir_is_name_character(c) || c == '-' || (c == '.' && !only_dots))
            weir_put(path, &c, 1);
        else
            weir_put_printf(path, "%%%02X", (uint8_t)c);
    }
}

const char *weir_registry_schema_type(weir_format_kind kind)
{
    return kind == WEIR_FORMAT_AVRO ? "AVRO" : kind == WEIR_FORMAT_PROTOBUF ? "PROTOBUF" : "JSON";
}
