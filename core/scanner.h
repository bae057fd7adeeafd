/* The tokens that routing rules and sink patterns share. Blanks between tokens are free. */
#ifndef WEIR_SCANNER_H
#define WEIR_SCANNER_H

#include "core/arena.h"

typedef struct {
    weir_text whole, rest;
    weir_arena *arena; /* for the names */
    weir_error *err;
} weir_scanner;

/* Consumes `token` if it comes next. */
bool weir_scan(weir_scanner *scanner, const char *token);
bool weir_scan_sees(const weir_scanner *scanner, const char *token);
bool weir_scan_at_end(const weir_scanner *scanner);
bool weir_scan_expect(weir_scanner *scanner, const char *token);
/* A name: any text in backticks, where two stand for one, or a run of anything but blanks and `delimiters`. */
bool weir_scan_name(weir_scanner *scanner, const char *delimiters, const char *what, weir_text *name);
/* Fails, saying what was expected and where. */
bool weir_scan_fail(const weir_scanner *scanner, const char *expected);

#endif
