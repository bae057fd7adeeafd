/* The native methods of Engine.java, and the graph whose requests Port.java answers. */
#include "core/map.h"
#include "ext/jvm.h"
#include "procedures/catalogue.h"
#include "procedures/http.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    weir_graph graph; /* whose context is a global reference to the Port */
    weir_database *database;
    weir_arena names;
    char hostname[HOST_NAME_MAX + 1];
} weir_engine;

static weir_database *database_of(jlong engine)
{
    return ((weir_engine *)weir_pointer(engine))->database;
}

static bool invoke(JNIEnv *env, jobject port, weir_graph_request kind, weir_text request, weir_buffer *reply)
{
    jobject in = (*env)->NewDirectByteBuffer(env, (void *)request.data, (jlong)request.size);
    jbyteArray failure =
        in ? (*env)->CallObjectMethod(env, port, weir_java.invoke, (jint)kind, in, weir_handle(reply)) : NULL;
    /* The port catches everything, so only a lack of memory gets this far. */
    if (weir_jvm_caught(env) || !in) {
        reply->failed = true;
        return false;
    }
    if (failure) {
        weir_buffer_clear(reply);
        weir_jvm_append(env, reply, failure, 0, (*env)->GetArrayLength(env, failure));
    }
    return !failure;
}

static bool call_port(void *port, weir_graph_request kind, weir_text request, weir_buffer *reply)
{
    JNIEnv *env = weir_jvm_env();
    /* Our threads never return to Java, which is what would otherwise free their local references. */
    if (!env || (*env)->PushLocalFrame(env, 4) != JNI_OK) {
        if (env)
            (*env)->ExceptionClear(env);
        reply->failed = true;
        return false;
    }
    bool ok = invoke(env, port, kind, request, reply);
    (*env)->PopLocalFrame(env, NULL);
    return ok;
}

static void free_engine(JNIEnv *env, weir_engine *engine)
{
    if (engine->database)
        weir_database_free(engine->database);
    if (engine->graph.context)
        (*env)->DeleteGlobalRef(env, engine->graph.context);
    weir_arena_free(&engine->names);
    free(engine);
}

static const char *next_name(weir_engine *engine, weir_reader *names)
{
    return weir_arena_copy(&engine->names, weir_get_sized(names)).data;
}

/* The names: the database's, its id, and those of the two folders. */
static bool start_engine(weir_engine *engine, weir_reader names, weir_error *err)
{
    gethostname(engine->hostname, sizeof engine->hostname - 1);
    engine->graph.call = call_port;
    engine->graph.hostname = engine->hostname;
    engine->graph.database = next_name(engine, &names);
    engine->graph.database_id = next_name(engine, &names);
    weir_folders folders = {.configuration = next_name(engine, &names)};
    folders.state = next_name(engine, &names);
    if (!engine->graph.context || !engine->graph.database || !engine->graph.database_id || !folders.configuration ||
        !folders.state)
        return weir_fail_memory(err);
    engine->database = weir_database_start(&engine->graph, &folders, err);
    return engine->database != NULL;
}

WEIR_NATIVE(jlong, Engine, start, jobject port, jbyteArray bytes, jint size)
{
    weir_arguments names;
    if (!weir_jvm_arguments(env, bytes, size, &names))
        return 0;
    weir_error err;
    weir_engine *engine = calloc(1, sizeof *engine);
    if (engine)
        engine->graph.context = (*env)->NewGlobalRef(env, port);
    bool ok = engine ? start_engine(engine, (weir_reader){.rest = names.text}, &err) : weir_fail_memory(&err);
    weir_buffer_free(&names.large);
    if (ok)
        return weir_handle(engine);
    if (engine)
        free_engine(env, engine);
    weir_jvm_throw(env, &err);
    return 0;
}

WEIR_NATIVE(void, Engine, stop, jlong engine)
{
    weir_database_stop(database_of(engine));
}

WEIR_NATIVE(void, Engine, free, jlong engine)
{
    free_engine(env, weir_pointer(engine));
}

WEIR_NATIVE(void, Engine, admit, jlong engine)
{
    weir_error err;
    if (!weir_database_admit(database_of(engine), &err))
        weir_jvm_throw(env, &err);
}

WEIR_NATIVE(void, Engine, committed, jlong engine)
{
    weir_database_committed(database_of(engine));
}

WEIR_NATIVE(jbyteArray, Engine, call, jlong engine, jlong transaction, jint procedure, jbyteArray bytes, jint size)
{
    weir_arguments arguments;
    if (!weir_jvm_arguments(env, bytes, size, &arguments))
        return NULL;
    weir_error err;
    weir_result result = {0};
    bool ok = weir_catalogue_call(database_of(engine), weir_pointer(transaction), (size_t)procedure, arguments.text,
                                  &result, &err);
    weir_buffer_free(&arguments.large);
    if (ok && !result.stream && !result.rows.data && !result.rows.failed)
        return NULL;
    uint64_t stream = htole64((uint64_t)weir_handle(result.stream));
    /* The stream is closed first, since that may call Java, which a pending exception forbids. */
    if (ok && result.stream && result.rows.failed)
        weir_stream_close(result.stream, 0);
    return weir_jvm_result(env, WEIR_BYTES_OF(stream), &result.rows, ok ? NULL : &err);
}

WEIR_NATIVE(jbyteArray, Engine, nextRows, jlong stream)
{
    weir_error err;
    weir_buffer rows = {0};
    bool ended = false;
    bool ok = weir_stream_next(weir_pointer(stream), &rows, &ended, &err);
    return weir_jvm_result(env, WEIR_BYTES_OF(ended), &rows, ok ? NULL : &err);
}

WEIR_NATIVE(void, Engine, closeStream, jlong stream, jint handed)
{
    weir_stream_close(weir_pointer(stream), (size_t)handed);
}

WEIR_NATIVE(jbyteArray, Engine, serve, jlong engine, jbyteArray bytes, jint size)
{
    weir_arguments request;
    if (!weir_jvm_arguments(env, bytes, size, &request))
        return NULL;
    weir_buffer response = {0};
    weir_http_serve(database_of(engine), request.text, &response);
    weir_buffer_free(&request.large);
    return weir_jvm_result(env, WEIR_NO_TEXT, &response, NULL);
}

WEIR_NATIVE(jlong, Engine, newTransaction, jlong engine)
{
    weir_error err;
    weir_transaction *transaction = weir_transaction_new(database_of(engine));
    if (!transaction && !weir_fail_memory(&err))
        weir_jvm_throw(env, &err);
    return weir_handle(transaction);
}

WEIR_NATIVE(jbyteArray, Engine, messages, jlong transaction)
{
    return weir_jvm_bytes(env, WEIR_NO_TEXT, weir_transaction_messages(weir_pointer(transaction)));
}

WEIR_NATIVE(void, Engine, endTransaction, jlong transaction, jint ending)
{
    weir_error err;
    if (!weir_transaction_end(weir_pointer(transaction), (weir_ending)ending, &err))
        weir_jvm_throw(env, &err);
}
