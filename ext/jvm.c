#include "ext/jvm.h"

#include <pthread.h>

weir_java_names weir_java;

static JavaVM *jvm;
static pthread_key_t attachment;

static void detach(void *env)
{
    (void)env;
    (*jvm)->DetachCurrentThread(jvm);
}

JNIEnv *weir_jvm_env(void)
{
    void *env = NULL;
    if ((*jvm)->GetEnv(jvm, &env, JNI_VERSION_10) == JNI_OK)
        return env;
    char name[16] = "weir";
    pthread_getname_np(pthread_self(), name, sizeof name);
    /* JNI takes a dialect of UTF-8, and the name may have been cut in the middle of a character. */
    for (char *c = name; *c; c++)
        *c = (char)(*c & 0x80 ? '?' : *c);
    if ((*jvm)->AttachCurrentThreadAsDaemon(jvm, &env, &(JavaVMAttachArgs){JNI_VERSION_10, name, NULL}) != JNI_OK)
        return NULL;
    if (pthread_setspecific(attachment, env) == 0)
        return env;
    detach(env);
    return NULL;
}

bool weir_jvm_caught(JNIEnv *env)
{
    bool pending = (*env)->ExceptionCheck(env);
    if (pending)
        (*env)->ExceptionClear(env);
    return pending;
}

void weir_jvm_throw(JNIEnv *env, const weir_error *err)
{
    jbyteArray message = weir_jvm_bytes(env, WEIR_NO_TEXT, weir_text_of(err->message));
    jobject failure =
        message ? (*env)->NewObject(env, weir_java.failure, weir_java.new_failure, (jint)err->code, message) : NULL;
    if (failure)
        (*env)->Throw(env, failure);
}

static void throw_out_of_memory(JNIEnv *env)
{
    weir_error err;
    (void)weir_fail_memory(&err);
    weir_jvm_throw(env, &err);
}

void weir_jvm_append(JNIEnv *env, weir_buffer *out, jbyteArray bytes, jint offset, jint size)
{
    char *room = size > 0 ? weir_buffer_extend(out, (size_t)size) : NULL;
    if (room)
        (*env)->GetByteArrayRegion(env, bytes, offset, size, (jbyte *)room);
}

jbyteArray weir_jvm_bytes(JNIEnv *env, weir_text head, weir_text body)
{
    if (head.size + body.size > INT32_MAX) {
        throw_out_of_memory(env);
        return NULL;
    }
    jbyteArray bytes = (*env)->NewByteArray(env, (jsize)(head.size + body.size));
    if (bytes && head.size > 0)
        (*env)->SetByteArrayRegion(env, bytes, 0, (jsize)head.size, (const jbyte *)head.data);
    if (bytes && body.size > 0)
        (*env)->SetByteArrayRegion(env, bytes, (jsize)head.size, (jsize)body.size, (const jbyte *)body.data);
    return bytes;
}

jbyteArray weir_jvm_result(JNIEnv *env, weir_text head, weir_buffer *body, const weir_error *failure)
{
    jbyteArray bytes = NULL;
    if (failure)
        weir_jvm_throw(env, failure);
    else if (body->failed)
        throw_out_of_memory(env);
    else
        bytes = weir_jvm_bytes(env, head, weir_buffer_text(body));
    weir_buffer_free(body);
    return bytes;
}

bool weir_jvm_arguments(JNIEnv *env, jbyteArray bytes, jint size, weir_arguments *arguments)
{
    arguments->large = (weir_buffer){0};
    char *room = (size_t)size <= sizeof arguments->small ? arguments->small
                                                         : weir_buffer_extend(&arguments->large, (size_t)size);
    if (room)
        (*env)->GetByteArrayRegion(env, bytes, 0, size, (jbyte *)room);
    else
        throw_out_of_memory(env);
    arguments->text = (weir_text){room, (size_t)size};
    return room != NULL;
}

static jclass find_class(JNIEnv *env, const char *name)
{
    jclass found = (*env)->FindClass(env, name);
    return found ? (*env)->NewGlobalRef(env, found) : NULL;
}

static bool find_names(JNIEnv *env, weir_java_names *names)
{
    jclass port = (*env)->FindClass(env, "weir/port/Port");
    names->invoke = port ? (*env)->GetMethodID(env, port, "invoke", "(ILjava/nio/ByteBuffer;J)[B") : NULL;
    names->native = names->invoke ? find_class(env, "weir/port/Native") : NULL;
    names->offset_at = names->native ? (*env)->GetStaticMethodID(env, names->native, "offsetAt", "(IJ)I") : NULL;
    names->failure = names->offset_at ? find_class(env, "weir/port/Native$Failure") : NULL;
    names->new_failure = names->failure ? (*env)->GetMethodID(env, names->failure, "<init>", "(I[B)V") : NULL;
    return names->new_failure != NULL;
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)reserved;
    jvm = vm;
    JNIEnv *env = weir_jvm_env();
    return env && find_names(env, &weir_java) && pthread_key_create(&attachment, detach) == 0 ? JNI_VERSION_10
                                                                                              : JNI_ERR;
}
