#include "core/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void weir_error_set(weir_error *err, weir_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->code = code;
}

void weir_error_prefix(weir_error *err, const char *format, ...)
{
    weir_error cause = *err;
    char context[sizeof err->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    weir_error_set(err, cause.code, "%s: %s", context, cause.message);
}

void weir_error_advise(weir_error *err, const char *format, ...)
{
    weir_error cause = *err;
    char advice[sizeof err->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice, sizeof advice, format, arguments);
    va_end(arguments);
    size_t kept = WEIR_MIN(strlen(cause.message), sizeof err->message - strlen(advice) - sizeof ". ");
    if (kept > 0 && cause.message[kept - 1] == '.')
        kept--;
    weir_error_set(err, cause.code, "%.*s. %s", (int)kept, cause.message, advice);
}

void weir_error_set_errno(weir_error *err, const char *action, const char *path)
{
    char scratch[128];
    weir_error_set(err, WEIR_ERETRY, "cannot %s %s: %s", action, path, strerror_r(errno, scratch, sizeof scratch));
}
