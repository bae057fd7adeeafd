/* The ways of turning records into changes of the graph, as a sink's flow sees them. */
#ifndef WEIR_STRATEGY_H
#define WEIR_STRATEGY_H

#include "core/flow.h"

typedef enum {
    WEIR_TEMPLATE,
    WEIR_NODE_PATTERN,
    WEIR_RELATIONSHIP_PATTERN,
    WEIR_CUD,
    WEIR_CDC_SCHEMA,
    WEIR_CDC_SOURCE_ID,
    WEIR_DOCUMENT,
    WEIR_ANY_PATTERN /* in a spec only: whichever of the two the text is */
} weir_strategy_kind;

/* The parts of a record, as templates and patterns name them. Only a template has an event, which is the value. */
typedef enum { WEIR_BIND_VALUE, WEIR_BIND_KEY, WEIR_BIND_HEADER, WEIR_BIND_TIMESTAMP, WEIR_BIND_EVENT } weir_binding;
enum { WEIR_BINDINGS = WEIR_BIND_EVENT + 1 };

/* Where the Connector for Kafka and the Streams plugin differ. All are false for the plugin. */
typedef struct {
    bool strict;           /* refuses what means nothing or is unclear in a CUD record or a pattern */
    bool every_tombstone;  /* a template runs for each; CUD and change events fail on one, and do not skip it */
    bool keeps_attached;   /* a node's delete detaches only if a CUD record says so */
    bool keys_from_key;    /* a pattern's key that the value lacks is sought in the record's key */
    bool one_relationship; /* a pattern with no key on its relationship touches one of several parallel ones */
    bool shares_fields;    /* a pattern's relationship may include a field that one of its ends names */
    bool applies_delta;    /* a change event leaves alone the properties that it did not change */
    bool whole_identity;   /* a change event's node must match all its keys, and its relationship all its properties */
} weir_strategy_habits;

typedef struct {
    weir_strategy_kind kind;
    weir_text text;                     /* the template, the pattern or the descriptor */
    weir_text topic;                    /* of WEIR_DOCUMENT */
    weir_text label, id_name;           /* of WEIR_CDC_SOURCE_ID; absent for SourceEvent and sourceId */
    weir_text bindings[WEIR_BINDINGS];  /* absent for the usual name, empty for none */
    bool replace_end_properties;        /* of WEIR_RELATIONSHIP_PATTERN */
    bool merge_node_properties;         /* of WEIR_NODE_PATTERN */
    bool merge_relationship_properties; /* of WEIR_RELATIONSHIP_PATTERN */
    weir_strategy_habits habits;
} weir_strategy_spec;

#define WEIR_CONNECTOR_HABITS ((weir_strategy_habits){true, true, true, true, true, true, true, true})

/* Immutable, so threads can share one. */
typedef struct weir_strategy weir_strategy;

/* It lives in the arena. NULL, with WEIR_EDATA, if the text is malformed. */
const weir_strategy *weir_strategy_new(const weir_strategy_spec *spec, weir_arena *arena, weir_error *err);
weir_strategy_kind weir_strategy_kind_of(const weir_strategy *strategy);
/* Has Neo4j check a template. WEIR_ERETRY means that it may yet become valid, as when a procedure is missing. */
bool weir_strategy_check(const weir_strategy *strategy, const weir_graph *graph, weir_error *err);

/* A decoded record. */
typedef struct {
    weir_value key, value, headers;
    int64_t timestamp;
    bool tombstone;
    bool compacted;     /* it has the header WEIR_HEADER_COMPACT */
    weir_text deletion; /* the bytes of its header WEIR_HEADER_DELETED, if any */
} weir_sink_record;

/* The key and the headers need decoding only if this is true. */
bool weir_strategy_reads_envelope(const weir_strategy *strategy, bool tombstone);

/* What one record asks for. It points into the record's values. */
typedef struct weir_work weir_work;

/* Needs no graph, so it can run while the last batch commits. WEIR_EDATA is the record's fault. */
bool weir_strategy_prepare(const weir_strategy *strategy, const weir_sink_record *record, weir_arena *arena,
                           const weir_work **work, weir_error *err);
/* True if both are change events of one source transaction. Those must stay together in one batch. */
bool weir_work_same_transaction(const weir_work *a, const weir_work *b);
/* False unless it is a change event that names its transaction. */
bool weir_work_change(const weir_work *work, weir_last_change *last);

/* Applies batches. One thread makes it, uses it and frees it. */
typedef struct weir_writer weir_writer;

/* The nodes that a transaction has created, deleted and otherwise changed, and then the relationships. */
typedef struct {
    int64_t counts[6];
} weir_tally;

typedef struct weir_batch {
    const weir_strategy *strategy;
    const weir_work *const *items;
    size_t count;
    weir_members metadata;          /* for the transaction; each value is bytes */
    const struct weir_batch *rider; /* more items, of no template, for the same transaction; or NULL */
    weir_tally *rehearsal;          /* if given, it is filled and the transaction is rolled back */
} weir_batch;

typedef struct {
    bool logged;       /* the commit left an enriched log entry, which holds the metadata */
    bool in_doubt;     /* the commit failed in a way that may still have reached the log */
    size_t unmatched;  /* records that matched nothing */
    ptrdiff_t suspect; /* after a failure: the index of the item most likely to have caused it, or -1 */
} weir_outcome;

weir_writer *weir_writer_new(const weir_graph *graph, weir_error *err);
void weir_writer_free(weir_writer *writer);
/* One transaction, with the result of applying the items one at a time. After a failure nothing has been applied. */
bool weir_writer_apply(weir_writer *writer, const weir_batch *batch, weir_outcome *outcome, weir_error *err);
/* Changes nothing. Where an item's node exists and has an integer in that property, stores it in `values`. */
bool weir_writer_peek(weir_writer *writer, const weir_batch *batch, weir_text property, int64_t *values,
                      weir_error *err);
/* True if the batch may run beside others that pass this test, with no risk of duplicating what they merge. */
bool weir_writer_may_share(weir_writer *writer, const weir_batch *batch);
/* From any thread: ends the transaction under way, if there is one, and fails all later ones. */
void weir_writer_terminate(weir_writer *writer);
/* Adds the CREATE statement of each index that its look-ups have lacked and still do. False when memory is out. */
bool weir_writer_advise(weir_writer *writer, weir_arena *arena, weir_texts *statements);

#endif
