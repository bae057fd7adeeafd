#include "procedures/procedure.h"

#include "core/json.h"
#include "core/wire.h"

#include <inttypes.h>

void weir_yield(weir_call *call, weir_value value)
{
    weir_wire_put(&call->result->rows, &value);
}

void weir_yield_named(weir_call *call, const char *name, weir_value value)
{
    weir_yield(call, weir_string(weir_text_of(name)));
    weir_yield(call, value);
}

const weir_value *weir_option(const weir_value *options, const char *name)
{
    weir_members members = weir_as_members(options);
    WEIR_EACH (member, members)
        if (weir_text_is_loosely(member->name, name))
            return &member->value;
    return NULL;
}

bool weir_options_check(const weir_value *options, const char *const *known, weir_error *err)
{
    weir_members members = weir_as_members(options);
    WEIR_EACH (member, members) {
        if (weir_text_choice(member->name, known) >= 0)
            continue;
        weir_buffer names = {0};
        for (size_t i = 0; known[i]; i++)
            weir_put_printf(&names, "%s%s", i ? ", " : "", known[i]);
        weir_error_set(err, WEIR_EDATA, "there is no option \"%.*s\". The options are: %.*s", WEIR_SHOW(member->name),
                       WEIR_ALL(weir_buffer_text(&names)));
        weir_buffer_free(&names);
        return false;
    }
    return true;
}

static const weir_value *given(const weir_value *options, const char *name)
{
    const weir_value *option = weir_option(options, name);
    return option && option->kind != WEIR_NULL ? option : NULL;
}

bool weir_option_boolean(const weir_value *options, const char *name, bool *value, weir_error *err)
{
    const weir_value *option = given(options, name);
    if (!option)
        return true;
    int choice = option->kind == WEIR_BOOLEAN ? option->boolean
                                              : weir_text_choice(weir_text_trim(weir_as_text(option)),
                                                                 (const char *const[]){"false", "true", NULL});
    *value = choice == 1;
    return choice >= 0 || weir_fail(err, WEIR_EDATA, "the option %s must be true or false", name);
}

bool weir_option_integer(const weir_value *options, const char *name, int64_t smallest, int64_t largest, int64_t *value,
                         weir_error *err)
{
    const weir_value *option = given(options, name);
    if (!option)
        return true;
    *value = weir_as_integer(option);
    return ((option->kind == WEIR_INTEGER || weir_text_to_integer(weir_text_trim(weir_as_text(option)), value)) &&
            *value >= smallest && *value <= largest) ||
           weir_fail(err, WEIR_EDATA, "the option %s must be a whole number from %" PRId64 " to %" PRId64, name,
                     smallest, largest);
}

bool weir_option_text(const weir_value *options, const char *name, weir_text *value, weir_error *err)
{
    const weir_value *option = given(options, name);
    if (!option)
        return true;
    *value = weir_text_trim(weir_as_text(option));
    return option->kind == WEIR_STRING ||
           weir_fail(err, WEIR_EDATA, "the option %s must be a string, not %s", name, weir_kind_name(option->kind));
}

weir_text weir_value_spelling(const weir_value *value, weir_arena *arena)
{
    return value->kind == WEIR_STRING ? weir_arena_copy(arena, value->text) : weir_json_text(value, arena);
}
