/* Neo4j's transaction log, which is Weir's queue: positions in it, and its entries. */
#ifndef WEIR_LOG_H
#define WEIR_LOG_H

#include "core/graph.h"

#include <stdatomic.h>

/* Keys of Weir's own in a transaction's metadata. Each holds bytes, and all begin with the prefix. */
#define WEIR_METADATA_PREFIX "weir."
#define WEIR_METADATA_MESSAGES "weir.messages" /* see listener/message.h */
#define WEIR_METADATA_PROGRESS "weir.progress" /* see sink/progress.h */
#define WEIR_METADATA_READS "weir.reads"       /* the topics that the writing sink reads, as a list of names */

/* Just after a transaction. The checksum and the time tell it from another with its id, after a restore. */
typedef struct {
    int64_t transaction, append_index, checksum, commit_time;
    int64_t file, offset;
} weir_log_position;

/* Where a transaction came from. The addresses may be absent. */
typedef struct {
    weir_text authenticated_user, protocol, client, server, server_id;
    int64_t start_time;
} weir_log_session;

typedef struct {
    weir_log_position end;
    bool changes_data;
    weir_capture capture; /* WEIR_CAPTURE_OFF if the entry has no enrichment, and so none of what follows */
    weir_constraints constraint_changes;
    weir_text user;
    weir_log_session session;
    weir_members metadata;
    weir_text entities, details, changes, values; /* see change.h */
} weir_log_entry;

/* A run of entries, which point into it. A zeroed batch is ready. */
typedef struct {
    weir_exchange exchange;
    weir_arena arena;
    WEIR_VECTOR(weir_log_entry) entries;
} weir_log_batch;

/* `closed` is as far as the log may be read. `newest`, if wanted, is the highest committed transaction id. */
bool weir_log_end(const weir_graph *graph, weir_log_position *closed, int64_t *newest, weir_error *err);
/* The earliest position from which the log can still be read. */
bool weir_log_start(const weir_graph *graph, weir_log_position *start, weir_error *err);
/* Just before a transaction. Fails with WEIR_EDATA if the log no longer holds it, or is not about to. */
bool weir_log_before(const weir_graph *graph, int64_t transaction, weir_log_position *position, weir_error *err);
/* The position after the entry with that append index. It is left alone if the entry has been pruned. */
bool weir_log_find(const weir_graph *graph, int64_t append_index, weir_log_position *position, weir_error *err);
/* Waits until a transaction that has committed is closed. */
bool weir_log_await(const weir_graph *graph, int64_t transaction, const atomic_bool *cancel, weir_error *err);
/* Fails with WEIR_EFATAL if the database has been restored or replaced since the position was taken. */
bool weir_log_verify(const weir_graph *graph, const weir_log_position *position, weir_error *err);

/* Reads about a mebibyte of the entries after `from`, up to the closed transaction `until`: at least one, unless
 * there is none. Fails with WEIR_EFATAL if they have been pruned. */
bool weir_log_read(const weir_graph *graph, const weir_log_position *from, int64_t until, weir_log_batch *batch,
                   weir_error *err);
void weir_log_batch_clear(weir_log_batch *batch);
void weir_log_batch_free(weir_log_batch *batch);

/* The bytes under one of Weir's metadata keys, or no text. */
weir_text weir_log_attachment(const weir_log_entry *entry, const char *key);

/* The size of the log after `from`, and the free space on its disk. */
bool weir_log_backlog(const weir_graph *graph, const weir_log_position *from, int64_t *bytes, int64_t *free_bytes,
                      weir_error *err);
/* Applies the operator's retention policy to the log files before `file`. */
bool weir_log_prune(const weir_graph *graph, int64_t file, weir_error *err);

/* A position in a state file. */
void weir_log_position_put_json(weir_buffer *out, const weir_log_position *position);
weir_log_position weir_log_position_of(const weir_value *json);

#endif
