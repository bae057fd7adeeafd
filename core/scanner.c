#include "core/scanner.h"

#include <stdio.h>

bool weir_scan(weir_scanner *scanner, const char *token)
{
    scanner->rest = weir_text_trim(scanner->rest);
    return weir_text_take_prefix(&scanner->rest, token);
}

bool weir_scan_sees(const weir_scanner *scanner, const char *token)
{
    weir_scanner ahead = *scanner;
    return weir_scan(&ahead, token);
}

bool weir_scan_at_end(const weir_scanner *scanner)
{
    return weir_text_trim(scanner->rest).size == 0;
}

bool weir_scan_fail(const weir_scanner *scanner, const char *expected)
{
    if (weir_scan_at_end(scanner))
        return weir_fail(scanner->err, WEIR_EDATA, "expected %s at the end of \"%.*s\"", expected,
                         WEIR_SHOW(scanner->whole));
    weir_text rest = weir_text_trim(scanner->rest);
    return weir_fail(scanner->err, WEIR_EDATA, "expected %s before \"%.*s\" in \"%.*s\"", expected, WEIR_SHOW(rest),
                     WEIR_SHOW(scanner->whole));
}

bool weir_scan_expect(weir_scanner *scanner, const char *token)
{
    char quoted[16];
    snprintf(quoted, sizeof quoted, "\"%s\"", token);
    return weir_scan(scanner, token) || weir_scan_fail(scanner, quoted);
}

static bool scan_quoted(weir_scanner *scanner, weir_text *name)
{
    weir_text rest = scanner->rest;
    size_t end = 0;
    while (end < rest.size && (rest.data[end] != '`' || (end + 1 < rest.size && rest.data[end + 1] == '`')))
        end += rest.data[end] == '`' ? 2 : 1;
    scanner->rest = weir_text_from(rest, end);
    char *unquoted = WEIR_NEW(scanner->arena, char, end + 1);
    if (!unquoted)
        return weir_fail_memory(scanner->err);
    *name = (weir_text){unquoted, 0};
    for (size_t i = 0; i < end; i += rest.data[i] == '`' ? 2 : 1)
        unquoted[name->size++] = rest.data[i];
    return weir_scan_expect(scanner, "`");
}

static bool ends_name(weir_text rest, const char *delimiters)
{
    return rest.size == 0 || weir_is_blank(rest.data[0]) || rest.data[0] == '`' || strchr(delimiters, rest.data[0]) ||
           weir_text_take_prefix(&rest, "\xC2\xA0");
}

bool weir_scan_name(weir_scanner *scanner, const char *delimiters, const char *what, weir_text *name)
{
    if (weir_scan(scanner, "`"))
        return scan_quoted(scanner, name) && (name->size > 0 || weir_scan_fail(scanner, what));
    weir_text plain = {scanner->rest.data, 0};
    for (; !ends_name(scanner->rest, delimiters); plain.size++)
        scanner->rest = weir_text_from(scanner->rest, 1);
    if (plain.size == 0)
        return weir_scan_fail(scanner, what);
    *name = weir_arena_copy(scanner->arena, plain);
    return name->data || weir_fail_memory(scanner->err);
}
