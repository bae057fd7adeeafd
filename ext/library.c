/* The native methods of Native.java. */
#include "core/temporal.h"
#include "core/wire.h"
#include "ext/jvm.h"
#include "procedures/catalogue.h"
#include "procedures/function.h"

static bool offset_at(int32_t zone, int64_t epoch_seconds, int32_t *offset)
{
    JNIEnv *env = weir_jvm_env();
    if (!env)
        return false;
    *offset = (*env)->CallStaticIntMethod(env, weir_java.native, weir_java.offset_at, zone, epoch_seconds);
    return !weir_jvm_caught(env) && *offset != INT32_MIN;
}

WEIR_NATIVE(void, Native, installZones, jbyteArray names, jint size)
{
    /* All three last as long as the process. */
    static weir_buffer table;
    static weir_arena arena;
    static weir_zones zones = {.offset_at = offset_at};
    weir_error err;
    weir_jvm_append(env, &table, names, 0, size);
    weir_reader reader = weir_buffer_reader(&table);
    if (weir_buffer_check(&table, &err) && weir_wire_get_texts(&reader, &arena, &zones.names, &err))
        weir_zones_install(&zones);
    else
        weir_jvm_throw(env, &err);
}

WEIR_NATIVE(jbyteArray, Native, describeProcedures)
{
    weir_buffer description = {0};
    weir_catalogue_describe(&description);
    return weir_jvm_result(env, WEIR_NO_TEXT, &description, NULL);
}

WEIR_NATIVE(void, Native, append, jlong buffer, jbyteArray bytes, jint offset, jint size)
{
    weir_jvm_append(env, weir_pointer(buffer), bytes, offset, size);
}

static bool call_function(JNIEnv *env, jlong function, jbyteArray bytes, jint size, weir_arena *arena,
                          weir_value *result)
{
    weir_arguments arguments;
    if (!weir_jvm_arguments(env, bytes, size, &arguments))
        return false;
    weir_error err;
    bool ok = weir_function_call(weir_pointer(function), arguments.text, arena, result, &err);
    weir_buffer_free(&arguments.large);
    if (!ok)
        weir_jvm_throw(env, &err);
    return ok;
}

WEIR_NATIVE(jbyteArray, Native, callFunction, jlong function, jbyteArray bytes, jint size)
{
    weir_arena arena = {0};
    weir_buffer out = {0};
    weir_value result;
    bool ok = call_function(env, function, bytes, size, &arena, &result);
    if (ok)
        weir_wire_put(&out, &result);
    weir_arena_free(&arena);
    return ok ? weir_jvm_result(env, WEIR_NO_TEXT, &out, NULL) : NULL;
}

WEIR_NATIVE(jlong, Native, callFunctionForBits, jlong function, jbyteArray bytes, jint size)
{
    weir_arena arena = {0};
    weir_value result;
    bool ok = call_function(env, function, bytes, size, &arena, &result);
    weir_arena_free(&arena);
    /* An integer shares its place with a float's bits. */
    return !ok ? 0 : result.kind == WEIR_BOOLEAN ? result.boolean : result.integer;
}
