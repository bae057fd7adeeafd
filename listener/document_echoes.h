/* Keeps a change from bouncing between two stores for ever.
 *
 * A lone version comes back, changes nothing, and is not sent again. But two versions that are under way together keep
 * overwriting each other. So when a sink returns a document to a version that was sent lately, the document is held
 * back, for twice as long each time. Once that is longer than the round trip, only one version is left to send. */
#ifndef WEIR_DOCUMENT_ECHOES_H
#define WEIR_DOCUMENT_ECHOES_H

#include "listener/document_roots.h"

typedef struct {
    weir_text key;
    int64_t node; /* negative for a tombstone */
    int64_t due;
    bool active;
} weir_hold;

/* A zeroed one is ready. */
typedef struct {
    struct {
        weir_arena arena;
        weir_map keys, versions;
    } memories[2]; /* the newer first */
    int64_t ages_at;

    weir_arena hold_arena;
    weir_map holds_by_key;
    WEIR_VECTOR(weir_hold *) holds;
    bool holds_changed;
} weir_echoes;

typedef struct {
    weir_text key, value; /* a tombstone has no value */
    int64_t node;
    weir_cause cause;
} weir_document_version;

/* Says whether to send it now, and if so remembers it as sent. Times are in milliseconds. */
bool weir_echoes_admit(weir_echoes *echoes, const weir_document_version *version, int64_t now, int64_t longest_hold,
                       bool *sends, weir_error *err);
bool weir_echoes_hold(weir_echoes *echoes, weir_text key, int64_t node, int64_t due, weir_error *err);
/* Hands over the holds that are due, and lets old memories go. */
bool weir_echoes_release(weir_echoes *echoes, int64_t now, weir_document_roots *roots, weir_error *err);
/* For when what was admitted may not be the last on its topic. */
void weir_echoes_forget(weir_echoes *echoes);
void weir_echoes_free(weir_echoes *echoes);

#endif
