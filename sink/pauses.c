#include "sink/pauses.h"

#include "core/json.h"
#include "core/state_file.h"

enum { VERSION = 1 };

void weir_pauses_load(weir_pauses *pauses, const weir_graph *graph, const char *directory)
{
    *pauses = (weir_pauses){.path = weir_path_join(directory, "paused-sinks")};
    weir_value state;
    weir_error err;
    bool ok = weir_state_load(pauses->path.text, VERSION, &pauses->arena, &state, &err);
    WEIR_EACH (name, weir_as_list(weir_field(&state, "paused")))
        ok = ok && (WEIR_PUSH(&pauses->arena, pauses->names, weir_as_text(name)) || weir_fail_memory(&err));
    if (!ok)
        weir_report(graph, WEIR_ERROR, "cannot tell which sinks were paused, so none is: %s", err.message);
}

void weir_pauses_free(weir_pauses *pauses)
{
    weir_arena_free(&pauses->arena);
}

bool weir_pauses_cover(const weir_pauses *pauses, const weir_description *sink)
{
    return weir_texts_contain(&pauses->names, sink->name) ||
           (sink->connector.data && weir_texts_contain(&pauses->names, weir_pause_name_of_connector(sink)));
}

static bool add(weir_pauses *pauses, weir_text name)
{
    name = weir_arena_copy(&pauses->arena, name);
    return name.data && WEIR_PUSH(&pauses->arena, pauses->names, name);
}

bool weir_pauses_set(weir_pauses *pauses, weir_text name, bool paused, weir_error *err)
{
    if (weir_texts_contain(&pauses->names, name) == paused)
        return true;
    weir_pauses changed = {.path = pauses->path};
    weir_buffer json = {.failed = paused && !add(&changed, name)};
    WEIR_EACH (other, pauses->names)
        json.failed |= !weir_text_equal(*other, name) && !add(&changed, *other);
    weir_put_string(&json, "{\"paused\":");
    weir_json_put_strings(&json, &changed.names);
    weir_put_u8(&json, '}');
    bool ok = weir_state_save(pauses->path.text, VERSION, &json, err);
    weir_buffer_free(&json);
    weir_pauses_free(ok ? pauses : &changed);
    if (ok)
        *pauses = changed;
    return ok;
}
