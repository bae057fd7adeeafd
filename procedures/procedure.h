/* How a procedure is written. Each file of procedures has a table, which catalogue.c lists. */
#ifndef WEIR_PROCEDURE_H
#define WEIR_PROCEDURE_H

#include "procedures/catalogue.h"
#include "procedures/database_parts.h"

/* Besides those of catalogue.h: it needs settings that can be used, with streams.procedures.enabled. */
enum { WEIR_GATED = 256 };

typedef struct {
    weir_database *database;
    weir_configuration *configuration; /* as it was when the call began */
    weir_transaction *transaction;
    weir_value *arguments;
    weir_arena arena; /* holds the arguments */
    weir_result *result;
    weir_error *err;
} weir_call;

typedef struct {
    const char *name, *inputs, *outputs, *description;
    unsigned flags;
    bool (*run)(weir_call *call);
} weir_procedure;

/* Each table ends with an entry that has no name. */
extern const weir_procedure weir_publish_procedures[], weir_consume_procedures[], weir_source_procedures[],
    weir_changes_procedures[], weir_sink_procedures[], weir_sink_errand_procedures[], weir_connector_procedures[],
    weir_configuration_procedures[], weir_status_procedures[], weir_document_procedures[];

/* The first member of a procedure's own state, if its rows come in several parts. */
struct weir_stream {
    weir_database *database;
    bool (*next)(weir_stream *stream, weir_buffer *rows, bool *ended, weir_error *err);
    void (*close)(weir_stream *stream, size_t handed); /* frees it, and must not use the graph */
};

/* Adds the next output of the present row. */
void weir_yield(weir_call *call, weir_value value);
/* Adds a row of a procedure whose outputs are "name:STRING value:ANY". */
void weir_yield_named(weir_call *call, const char *name, weir_value value);

/* Options are named without regard to case. NULL if it is not given. */
const weir_value *weir_option(const weir_value *options, const char *name);
/* Fails, naming the first option that is not among the NULL-terminated `known`. */
bool weir_options_check(const weir_value *options, const char *const *known, weir_error *err);
/* Each takes its type or text that spells it, and leaves the result alone if the option is absent or null. */
bool weir_option_boolean(const weir_value *options, const char *name, bool *value, weir_error *err);
bool weir_option_integer(const weir_value *options, const char *name, int64_t smallest, int64_t largest, int64_t *value,
                         weir_error *err);
bool weir_option_text(const weir_value *options, const char *name, weir_text *value, weir_error *err);
/* A string as it is, and any other value as JSON. It ends with a NUL. No text when memory is out. */
weir_text weir_value_spelling(const weir_value *value, weir_arena *arena);

#endif
