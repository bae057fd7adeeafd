/* The native methods of Native.java. */
#include "core/temporal.h"
#include "core/wire.h"
#include "ext/jvm.h"
#include "procedures/catalogue.h"

#pragma weak weir_catalogue_describe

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
    if (weir_catalogue_describe)
        weir_catalogue_describe(&description);
    return weir_jvm_result(env, WEIR_NO_TEXT, &description, NULL);
}

WEIR_NATIVE(void, Native, append, jlong buffer, jbyteArray bytes, jint offset, jint size)
{
    weir_jvm_append(env, weir_pointer(buffer), bytes, offset, size);
}
