#include "sink/topic_regex.h"

#include "core/buffer.h"

#include <regex.h>

/* The C library copies what is repeated, so nested repeats take it exponential time and memory. */
enum { MAX_SIZE = 500, MAX_REPEATS = 12, MAX_COPIES = 256 };

static size_t copies_for(weir_text rest)
{
    size_t most = 1;
    size_t number = 0;
    for (size_t i = 1; rest.data[0] == '{' && i < rest.size && rest.data[i] != '}'; i++) {
        number = weir_is_digit(rest.data[i]) ? WEIR_MIN(10 * number + (size_t)(rest.data[i] - '0'), MAX_COPIES) : 0;
        most = WEIR_MAX(most, number);
    }
    return most + 1;
}

static bool put_escape(weir_buffer *out, char escaped, bool in_class)
{
    const char *members = escaped == 'd' ? "0-9" : escaped == 'w' ? "A-Za-z0-9_" : NULL;
    if (members)
        weir_put_printf(out, in_class ? "%s" : "[%s]", members);
    else if (escaped == '.' || escaped == '-' || escaped == '_')
        weir_put_printf(out, in_class ? "[.%c.]" : "[%c]", escaped);
    return members || escaped == '.' || escaped == '-' || escaped == '_';
}

static bool translate(weir_text rest, weir_buffer *out, weir_error *err)
{
    size_t repeats = 0;
    size_t copies = 1;
    bool in_class = false;
    weir_put_string(out, "^(");
    for (char before = 0; rest.size > 0; before = rest.data[0], rest = weir_text_from(rest, 1)) {
        char c = rest.data[0];
        if (c == '\\') {
            if (rest.size == 1 || !put_escape(out, rest.data[1], in_class))
                return weir_fail(err, WEIR_EDATA, "the escapes that Weir knows are \\d, \\w, \\. and \\-");
            rest = weir_text_from(rest, 1);
            continue;
        }
        if (c == '?' && before == '(' && !in_class) {
            if (rest.size == 1 || rest.data[1] != ':')
                return weir_fail(err, WEIR_EDATA, "Weir has no flags or look-arounds");
            rest = weir_text_from(rest, 1);
            continue;
        }
        if (c == '[' && in_class)
            return weir_fail(err, WEIR_EDATA, "Weir has no classes within classes");
        in_class = c == '[' || (in_class && c != ']');
        bool repeat = !in_class && strchr("*+?{", c);
        repeats += repeat;
        if (repeat && (c == '{' || (c == '+' && strchr(")*+?}", before))))
            copies *= copies_for(rest);
        if (repeats > MAX_REPEATS || copies > MAX_COPIES)
            return weir_fail(err, WEIR_EDATA, "it repeats too much. List the topics in \"topics\"");
        weir_put_u8(out, (unsigned char)c);
    }
    weir_put(out, ")$", sizeof ")$");
    return weir_buffer_check(out, err);
}

bool weir_topics_matching(weir_text expression, const weir_texts *names, weir_arena *arena, weir_texts *matches,
                          weir_error *err)
{
    if (expression.size > MAX_SIZE)
        return weir_fail(err, WEIR_EDATA, "it is longer than %d characters", MAX_SIZE);
    weir_buffer posix = {0};
    regex_t compiled;
    bool ok = translate(expression, &posix, err) && (regcomp(&compiled, posix.data, REG_EXTENDED | REG_NOSUB) == 0 ||
                                                     weir_fail(err, WEIR_EDATA, "it is not a regular expression"));
    weir_buffer_free(&posix);
    if (!ok)
        return false;
    WEIR_EACH (name, *names)
        ok = ok && (regexec(&compiled, name->data, 0, NULL, 0) != 0 || WEIR_PUSH(arena, *matches, *name));
    regfree(&compiled);
    return ok || weir_fail_memory(err);
}
