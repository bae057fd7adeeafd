#include "core/formats/registrar.h"

#include "core/formats/claim.h"
#include "core/formats/registry.h"
#include "core/json.h"
#include "core/map.h"

#include <stdlib.h>
#include <xxhash.h>

enum { MAX_QUESTIONS = 8, MAX_REMEMBERED = 20000, FAILURE_LIFETIME_MS = 10000 };

typedef struct {
    weir_registrar *registrar;
    XXH128_hash_t key;
    weir_thread thread;
    weir_arena arena; /* these three are the thread's while it runs */
    weir_format format;
    weir_text claim;
    bool running, reported;
    int64_t ended_at;
    weir_error error; /* of the last attempt that has ended */
} question;

struct weir_registrar {
    atomic_bool closing;
    weir_monitor lock; /* guards the rest */
    weir_arena arena;
    weir_map ids; /* big-endian, by a hash of the format and the claim */
    question questions[MAX_QUESTIONS];
};

weir_registrar *weir_registrar_new(void)
{
    weir_registrar *registrar = calloc(1, sizeof *registrar);
    if (registrar)
        weir_monitor_init(&registrar->lock);
    return registrar;
}

void weir_registrar_free(weir_registrar *registrar)
{
    if (!registrar)
        return;
    registrar->closing = true;
    for (size_t i = 0; i < MAX_QUESTIONS; i++) {
        weir_thread_join(&registrar->questions[i].thread);
        weir_arena_free(&registrar->questions[i].arena);
    }
    weir_arena_free(&registrar->arena);
    free(registrar);
}

static bool ask(question *self, uint32_t *id, weir_error *err)
{
    weir_claim claim;
    if (!weir_claim_get(self->claim, &claim, err))
        return false;
    weir_registry registry = {.format = &self->format, .cancel = &self->registrar->closing};
    weir_buffer path = {0};
    weir_buffer body = {0};
    weir_value answer = {0};
    weir_registry_put_subject(&path, claim.subject);
    weir_put_string(&path, weir_format_enables(&self->format, WEIR_AUTO_REGISTER) ? "/versions" : "");
    weir_put_u8(&body, '{');
    weir_json_put_string_member(&body, "schemaType", weir_text_of(weir_registry_schema_type(claim.kind)));
    weir_json_put_string_member(&body, "schema", claim.schema);
    weir_put_u8(&body, '}');
    bool ok =
        weir_buffer_check(&path, err) && weir_buffer_check(&body, err) &&
        weir_registry_ask(&registry, weir_buffer_text(&path), weir_buffer_text(&body), &self->arena, &answer, err);
    const weir_value *given = weir_field(&answer, "id");
    *id = htobe32((uint32_t)weir_as_integer(given));
    ok = ok && ((given->kind == WEIR_INTEGER && given->integer >= 0 && given->integer <= INT32_MAX) ||
                weir_fail(err, WEIR_ERETRY, "the schema registry's answer holds no id"));
    weir_registry_close(&registry);
    weir_buffer_free(&path);
    weir_buffer_free(&body);
    return ok || weir_fail_in(err, "subject %.*s", WEIR_SHOW(claim.subject));
}

static bool remember(weir_registrar *registrar, XXH128_hash_t key, uint32_t id, weir_error *err)
{
    if (registrar->ids.count >= MAX_REMEMBERED) {
        weir_arena_free(&registrar->arena);
        registrar->ids = (weir_map){0};
    }
    weir_text kept = weir_arena_copy(&registrar->arena, WEIR_BYTES_OF(id));
    return (kept.data && weir_map_put(&registrar->ids, &registrar->arena, WEIR_BYTES_OF(key), (void *)kept.data)) ||
           weir_fail_memory(err);
}

static void *run(void *argument)
{
    question *self = argument;
    weir_error err;
    uint32_t id = 0;
    /* Apicurio refuses the second of two clients that make a subject at once, so a refusal must come twice. */
    bool ok = ask(self, &id, &err);
    if (!ok && err.code == WEIR_EDATA)
        ok = ask(self, &id, &err);
    weir_arena_free(&self->arena);
    WEIR_LOCKED(&self->registrar->lock);
    self->error = ok && remember(self->registrar, self->key, id, &err) ? (weir_error){0} : err;
    self->running = self->reported = false;
    self->ended_at = weir_now();
    weir_monitor_notify(&self->registrar->lock);
    return NULL;
}

/* The question with this key, or else the one that ended longest ago. NULL if all are busy with others. */
static question *question_for(weir_registrar *registrar, XXH128_hash_t key)
{
    question *oldest = NULL;
    for (question *each = registrar->questions; each < registrar->questions + MAX_QUESTIONS; each++) {
        if (XXH128_isEqual(each->key, key))
            return each;
        if (!each->running && (!oldest || each->ended_at < oldest->ended_at))
            oldest = each;
    }
    if (oldest) {
        oldest->registrar = registrar;
        oldest->key = key;
        oldest->error.code = WEIR_OK;
    }
    return oldest;
}

static bool start(question *self, const weir_format *format, weir_text claim, weir_error *err)
{
    weir_thread_join(&self->thread);
    weir_arena_free(&self->arena);
    self->claim = weir_arena_copy(&self->arena, claim);
    self->running = (self->claim.data || weir_fail_memory(err)) &&
                    weir_format_copy(format, &self->arena, &self->format, err) &&
                    weir_thread_start(&self->thread, "weir-registry", run, self, err);
    return self->running;
}

static bool find(weir_registrar *registrar, XXH128_hash_t key, const weir_format *format, weir_text claim,
                 weir_patience patience, char *frame, weir_error *err)
{
    WEIR_LOCKED(&registrar->lock);
    int64_t deadline = weir_now() + patience.milliseconds;
    for (bool waited = false;; waited = true) {
        const char *id = weir_map_get(&registrar->ids, WEIR_BYTES_OF(key));
        if (id) {
            memcpy(frame + 1, id, sizeof(uint32_t));
            return true;
        }
        question *it = question_for(registrar, key);
        bool failed = it && it->error.code;
        if (failed && !it->running && (waited || (!it->reported && weir_now() - it->ended_at < FAILURE_LIFETIME_MS))) {
            it->reported = true;
            *err = it->error;
            return false;
        }
        if (it && !it->running && !start(it, format, claim, err))
            return false;
        if (weir_now() >= deadline || weir_patience_cancelled(patience))
            return weir_fail(err, WEIR_ERETRY, "%s",
                             failed ? it->error.message : "the schema registry has not answered yet");
        weir_monitor_wait_until(&registrar->lock, WEIR_MIN(deadline, weir_now() + WEIR_POLL_SLICE_MS));
    }
}

bool weir_registrar_stamp(weir_registrar *registrar, const weir_format *format, weir_text claim, weir_patience patience,
                          char *frame, weir_error *err)
{
    weir_buffer identity = {0};
    XXH128_hash_t of_claim = XXH3_128bits(claim.data, claim.size);
    weir_put_text(&identity, WEIR_BYTES_OF(of_claim));
    weir_format_put_fingerprint(&identity, format);
    bool ok = weir_buffer_check(&identity, err) &&
              find(registrar, XXH3_128bits(identity.data, identity.size), format, claim, patience, frame, err);
    weir_buffer_free(&identity);
    return ok;
}
