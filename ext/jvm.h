/* What every JNI entry point and every call into Java needs. */
#ifndef WEIR_JVM_H
#define WEIR_JVM_H

#include "core/buffer.h"

#include <jni.h>

/* Declares a native method of a class in the package weir.port. */
#define WEIR_NATIVE(result, class, method, ...)                                                                        \
    JNIEXPORT result JNICALL Java_weir_port_##class##_##method(JNIEnv *env __attribute__((unused)),                    \
                                                               jobject self __attribute__((unused)), ##__VA_ARGS__)

typedef struct {
    jclass native, failure;
    jmethodID invoke, offset_at, new_failure;
} weir_java_names;

/* Set as the library loads. */
extern weir_java_names weir_java;

/* Attaches the thread, if it is one of ours, for the rest of its life. NULL if the JVM refuses. */
JNIEnv *weir_jvm_env(void);
/* Clears a pending exception, and says whether there was one. */
bool weir_jvm_caught(JNIEnv *env);
/* Has the native method under way throw a Native.Failure. */
void weir_jvm_throw(JNIEnv *env, const weir_error *err);

/* Appends part of a byte[]. */
void weir_jvm_append(JNIEnv *env, weir_buffer *out, jbyteArray bytes, jint offset, jint size);
/* A byte[] that holds both texts. NULL, with an exception pending, on failure. */
jbyteArray weir_jvm_bytes(JNIEnv *env, weir_text head, weir_text body);
/* The same for a buffer, which it frees; or throws `failure`, if there is one. */
jbyteArray weir_jvm_result(JNIEnv *env, weir_text head, weir_buffer *body, const weir_error *failure);

/* A copy of a call's arguments, which needs the heap only if it is large. */
typedef struct {
    weir_text text;
    weir_buffer large;
    char small[2048];
} weir_arguments;

/* Throws if it fails. Otherwise `large` must be freed. */
bool weir_jvm_arguments(JNIEnv *env, jbyteArray bytes, jint size, weir_arguments *arguments);

static inline jlong weir_handle(const void *pointer)
{
    return (jlong)(intptr_t)pointer;
}

static inline void *weir_pointer(jlong handle)
{
    return (void *)(intptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
