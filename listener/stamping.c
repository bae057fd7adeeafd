#include "listener/stamping.h"

#include "core/formats/encode.h"
#include "listener/sender.h"

/* The other topics wait this long for a schema that is new, and not at all once the registry is known to be away. */
enum { PATIENCE_MS = 500 };

void weir_stamping_free(weir_stamping *stamping)
{
    weir_registrar_free(stamping->registrar);
    weir_buffer_free(&stamping->key);
    weir_buffer_free(&stamping->value);
    *stamping = (weir_stamping){0};
}

static bool stamp(weir_registrar *registrar, const weir_format *formats, weir_patience patience, weir_text claim,
                  weir_buffer *copy, weir_text *frame, weir_error *err)
{
    if (claim.size == 0)
        return true;
    if (frame->size < WEIR_FRAME_SIZE)
        return weir_fail(err, WEIR_EFATAL, "its frame is damaged");
    weir_buffer_clear(copy);
    weir_put_text(copy, *frame);
    *frame = weir_buffer_text(copy);
    return weir_buffer_check(copy, err) && weir_registrar_stamp(registrar, formats, claim, patience, copy->data, err);
}

bool weir_stamping_apply(weir_stamping *stamping, const weir_delivery_plan *plan, const atomic_bool *cancel,
                         weir_topic *topic, weir_record *record)
{
    weir_error err;
    weir_patience patience = {topic->fault.code == WEIR_ERETRY ? 0 : PATIENCE_MS, cancel};
    if (!stamping->registrar)
        stamping->registrar = weir_registrar_new();
    if ((stamping->registrar || weir_fail_memory(&err)) &&
        stamp(stamping->registrar, &plan->key_formats, patience, record->claims.key, &stamping->key, &record->key,
              &err) &&
        stamp(stamping->registrar, &plan->formats, patience, record->claims.value, &stamping->value, &record->value,
              &err))
        return true;
    if (err.code != WEIR_ERETRY) {
        weir_topic_refuse(topic, record->id, err.message);
        return false;
    }
    weir_topic_hold(topic, &err, false);
    topic->failed_at = record->id;
    topic->must_rewind = true;
    return false;
}
