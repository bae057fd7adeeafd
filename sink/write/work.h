/* The write plan: what a record asks of the graph, whichever strategy read it. */
#ifndef WEIR_WORK_H
#define WEIR_WORK_H

#include "sink/strategy.h"

/* Which nodes or relationships are meant. Its keys are storable, and none is null or NaN. */
typedef struct {
    weir_texts labels; /* of a relationship: its type */
    weir_members keys;
    bool by_id; /* then the labels and the keys play no part */
    int64_t id;
    weir_text database; /* that an element id named */
} weir_selector;

/* Of two properties with one name the last wins, and a null removes. */
typedef struct {
    weir_members properties;
    weir_texts added_labels, removed_labels;
    bool replaces; /* all other properties go */
} weir_edit;

typedef enum { WEIR_MATCH, WEIR_MERGE, WEIR_CREATE } weir_finding;
typedef enum { WEIR_KEEP, WEIR_DELETE, WEIR_DETACH_DELETE } weir_fate;

/* Like a Cypher clause that finds or makes entities, followed by one that edits or deletes them. */
typedef struct {
    bool on_relationships;
    bool only_one; /* of several matches */
    bool edits_only_new;
    weir_finding finding;
    weir_fate fate;
    weir_selector selector;
    weir_edit edit;
} weir_step;

typedef enum { WEIR_ALWAYS, WEIR_ON_CREATE, WEIR_ON_MATCH } weir_occasion;

/* A step that can refer, by their places, to what the clauses before it have found. */
typedef struct {
    weir_step step;
    size_t ends[2];
    bool only_edits; /* what `subject` has found */
    size_t subject;
    weir_occasion occasion; /* of an edit, by the outcome of the merge that it follows */
} weir_clause;

typedef struct {
    const weir_clause *items;
    size_t count;
} weir_clauses;

/* What tells one source transaction from another. */
typedef struct {
    bool known; /* and may have more than one event */
    int64_t id, time;
    weir_text host, database;
} weir_origin;

/* What a change event adds to its work, whose step is then what to do if `former` finds nothing. */
typedef struct {
    weir_origin origin;
    bool on_relationships;
    bool vacates;             /* it is a compacted topic's tombstone, which may only mean that a key has changed */
    weir_text id, end_ids[2]; /* at the source */
    const weir_step *former;  /* matches the entity as it was; may be NULL */
    weir_members before, after;
    bool by_likeness; /* one of the relationships that `former` matches is chosen by `before` */
    bool or_sole;     /* if none is alike, and there is only one, that will do */
} weir_replay;

typedef struct weir_document weir_document;

struct weir_work {
    const weir_document *document; /* in place of steps (see sink/document/) */
    const weir_step *step;         /* may be NULL */
    const weir_step *ends;         /* of a relationship, start and end; NULL if they may be any nodes */
    const weir_replay *replay;     /* of a change event */
    weir_clauses clauses;          /* in place of a step */
    weir_value *row;               /* of a template: the parts of the record that it takes */
};

/* Each fails, with WEIR_EDATA, on what Neo4j would refuse. */
bool weir_check_name(weir_text name, const char *what, weir_error *err);
bool weir_check_properties(weir_members properties, weir_error *err);
bool weir_check_keys(weir_members keys, weir_error *err);
/* Reads a list of labels, or null for none. */
bool weir_read_labels(const weir_value *list, weir_arena *arena, weir_texts *labels, weir_error *err);

/* Cypher's equality of two stored values, except that NaN equals NaN. */
bool weir_stored_equal(const weir_value *a, const weir_value *b);

#endif
