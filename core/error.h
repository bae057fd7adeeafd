/* The one error type. It lives on the caller's stack, so reporting "out of memory" needs no memory. */
#ifndef WEIR_ERROR_H
#define WEIR_ERROR_H

#include <stdbool.h>

#define WEIR_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define WEIR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WEIR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WEIR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WEIR_KIB ((size_t)1024)
#define WEIR_MIB (1024 * WEIR_KIB)

/* The code tells the caller what to do next. */
typedef enum {
    WEIR_OK,
    WEIR_EDATA,   /* this input will never work: reject or dead-letter it */
    WEIR_ERETRY,  /* the same call may succeed later */
    WEIR_ETOOBIG, /* the same work may succeed in smaller pieces */
    WEIR_EFATAL   /* nothing will work until an operator acts */
} weir_code;

typedef struct {
    weir_code code;
    char message[1024];
} weir_error;

void weir_error_set(weir_error *err, weir_code code, const char *format, ...) WEIR_PRINTF(3);
/* Puts "<context>: " before the message and keeps the code. */
void weir_error_prefix(weir_error *err, const char *format, ...) WEIR_PRINTF(2);
/* Adds ". <advice>" after the message, shortening the message if both do not fit. */
void weir_error_advise(weir_error *err, const char *format, ...) WEIR_PRINTF(2);
/* Describes errno after a failed `action` on `path`. */
void weir_error_set_errno(weir_error *err, const char *action, const char *path);

/* Each is false, so that a function can `return weir_fail(...)`. As macros, they show that to the analyser too. */
#define weir_fail(...) (weir_error_set(__VA_ARGS__), weir_false())
#define weir_fail_in(...) (weir_error_prefix(__VA_ARGS__), weir_false())
#define weir_fail_errno(...) (weir_error_set_errno(__VA_ARGS__), weir_false())
#define weir_fail_memory(err) weir_fail(err, WEIR_ERETRY, "out of native memory")

static inline bool weir_false(void)
{
    return false;
}

#endif
