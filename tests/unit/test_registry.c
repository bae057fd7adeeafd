/* The decoder and the registrar, against a registry that the test plays on a loopback port. */
#include "core/formats/decoder.h"
#include "core/formats/registrar.h"
#include "tests/unit/formats.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    int listener;
    weir_thread thread;
    atomic_int requests, status;
    void (*answer)(const char *request, weir_buffer *body);
    weir_format format;
    weir_decoder *decoder;
    const weir_codec *codec;
} registry;

static void answer_one(int connection)
{
    char request[4096] = "";
    size_t size = 0;
    for (ssize_t got = 1; got > 0 && !strstr(request, request[0] == 'P' ? "\"}" : "\r\n\r\n"); size += (size_t)got)
        got = read(connection, request + size, sizeof request - 1 - size);
    weir_buffer body = {0};
    weir_buffer reply = {0};
    registry.requests++;
    registry.answer(request, &body);
    weir_put_printf(&reply, "HTTP/1.0 %d -\r\n\r\n%.*s", (int)registry.status, WEIR_ALL(weir_buffer_text(&body)));
    send(connection, reply.data, reply.size, MSG_NOSIGNAL);
    weir_buffer_free(&body);
    weir_buffer_free(&reply);
}

static void *serve(void *unused)
{
    for (int connection; (connection = accept(registry.listener, NULL, NULL)) >= 0; close(connection))
        answer_one(connection);
    return unused;
}

static void open_registry(int status, void (*answer)(const char *request, weir_buffer *body))
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    registry.listener = socket(AF_INET, SOCK_STREAM, 0);
    registry.status = status;
    registry.answer = answer;
    ck_assert(registry.listener >= 0 && bind(registry.listener, (struct sockaddr *)&address, size) == 0 &&
              listen(registry.listener, 8) == 0 &&
              getsockname(registry.listener, (struct sockaddr *)&address, &size) == 0);
    registry.format.kind = WEIR_FORMAT_AVRO;
    registry.format.options[WEIR_REGISTRY_URLS] =
        weir_arena_printf(&unit_arena, "http://127.0.0.1:%d", ntohs(address.sin_port));
    ASSERT_OK(weir_thread_start(&registry.thread, "registry", serve, NULL, &unit_err) &&
              weir_decoder_open(&registry.format, NULL, &registry.decoder, &registry.codec, &unit_err));
}

static void close_registry(void)
{
    weir_decoder_free(registry.decoder);
    shutdown(registry.listener, SHUT_RDWR);
    weir_thread_join(&registry.thread);
    close(registry.listener);
}

static bool decode(int id, const char *body, weir_value *value)
{
    weir_text frame = formats_bytes(weir_arena_printf(&unit_arena, "00 %08X %s", (unsigned)id, body).data);
    return weir_decode(registry.codec, frame, &unit_arena, value, &unit_err);
}

/* Each is padded to a megabyte. */
static void give_large_record(const char *request, weir_buffer *body)
{
    weir_put_printf(body,
                    "{\"schema\":\"%*s{\\\"type\\\":\\\"record\\\",\\\"name\\\":\\\"r\\\",\\\"fields\\\":"
                    "[{\\\"name\\\":\\\"f%ld\\\",\\\"type\\\":\\\"int\\\"}]}\"}",
                    (int)WEIR_MIB, "", strtol(request + strlen("GET /schemas/ids/"), NULL, 10));
}

TEST(the_cache_is_bounded_and_values_outlive_it)
{
    weir_value first = {0};
    weir_value value = {0};
    open_registry(200, give_large_record);
    ASSERT_OK(decode(0, "02", &first) && decode(1, "02", &value) && decode(0, "02", &value));
    ck_assert_int_eq(registry.requests, 2);
    for (int id = 2; id < 34; id++)
        ASSERT_OK(decode(id, "02", &value));
    ASSERT_OK(decode(0, "04", &value));
    ck_assert_int_eq(registry.requests, 35);
    close_registry();
    ck_assert_str_eq(unit_json(first), "{\"f0\":1}");
    ck_assert_str_eq(unit_json(value), "{\"f0\":2}");
}

static void give_endless_references(const char *request, weir_buffer *body)
{
    (void)request;
    weir_put_printf(body,
                    "{\"schema\":\"\\\"int\\\"\",\"references\":[{\"name\":\"n%d\",\"subject\":\"s\",\"version\":1}]}",
                    (int)registry.requests);
}

TEST(references_are_bounded)
{
    open_registry(200, give_endless_references);
    ASSERT_FAILS(decode(1, "02", &(weir_value){0}), WEIR_EDATA, "a chain of more than");
    close_registry();
}

static void give_not_found(const char *request, weir_buffer *body)
{
    (void)request;
    weir_put_string(body, "{\"error_code\":40403,\"message\":\"Schema not found\"}");
}

TEST(only_the_registrys_own_refusal_blames_a_record)
{
    const int away[] = {200, 301, 401, 403, 429, 500, 503};
    open_registry(404, give_not_found);
    ASSERT_FAILS(decode(1, "02", &(weir_value){0}), WEIR_EDATA, "Schema not found");
    for (size_t i = 0; i < WEIR_COUNT(away); i++) {
        registry.status = away[i];
        ASSERT_FAILS(decode(2, "02", &(weir_value){0}), WEIR_ERETRY, "schema registry");
    }
    close_registry();
}

static void give_id(const char *request, weir_buffer *body)
{
    weir_put_printf(body, "{\"id\":%d,\"error_code\":409}",
                    strstr(request, "POST /subjects/a%2Fb/versions ") ? 300 : 1);
}

TEST(an_id_is_asked_for_until_it_is_known)
{
    char frame[] = "\0\0\0\0\0x";
    weir_registrar *registrar = weir_registrar_new();
    weir_patience patience = {100000, NULL};
    weir_claim_put(&unit_out, &(weir_claim){WEIR_FORMAT_AVRO, WEIR_TEXT("a/b"), WEIR_TEXT("\"int\"")});
    weir_text claim = weir_buffer_text(&unit_out);
    open_registry(503, give_id);
    ASSERT_FAILS(weir_registrar_stamp(registrar, &registry.format, claim, patience, frame, &unit_err), WEIR_ERETRY,
                 "503");
    registry.status = 409;
    ASSERT_FAILS(weir_registrar_stamp(registrar, &registry.format, claim, patience, frame, &unit_err), WEIR_EDATA,
                 "409");
    registry.status = 200;
    ASSERT_OK(weir_registrar_stamp(registrar, &registry.format, claim, patience, frame, &unit_err));
    registry.status = 503;
    ASSERT_OK(weir_registrar_stamp(registrar, &registry.format, claim, (weir_patience){0}, frame, &unit_err));
    ck_assert_mem_eq(frame, "\0\0\0\x01\x2Cx", sizeof frame);
    weir_registrar_free(registrar);
    close_registry();
}
