/* A graph that answers a writer's requests from a fixed set of nodes and relationships, and spells out the writes that
 * it is sent in place of applying them. */
#ifndef WEIR_UNIT_FAKE_STORE_H
#define WEIR_UNIT_FAKE_STORE_H

#include "sink/strategy.h"

/* JSON in these tests has ' for ". */
weir_value fake_json(const char *text);

typedef struct {
    /* A list of [labels, properties] for a node or [[type], properties, start, end]. An entity's place is its id. */
    const char *entities;
    const char *unique; /* the name of a property that is unique for every label */
    const char *refused_query;
    const char *failure; /* the status of the failure of WEIR_GRAPH_WRITE or WEIR_GRAPH_RUN, at the item below */
    int32_t failing_item;
    int calls[WEIR_GRAPH_ROLLBACK + 1];
    weir_outcome outcome;
} fake_store;

extern fake_store fake;
extern const weir_graph fake_graph;

/* Applies a list of values as one batch. An item ['tombstone', key] is one, and ['record', key, value, headers] has all
 * parts. Gives the writes, or the query and its rows, or "error: " and the message. Nodes made are -1, -2 and so on:
 *   create :A {k: 1}; relate 0-R->-1 {}; edit 0 +:B -:C {k: null}; replace 0 {k: 2}; delete 0; detach 0 */
const char *fake_apply(weir_strategy_spec spec, const char *records);

#define ASSERT_WRITES(spec, records, expected) ck_assert_str_eq(fake_apply(spec, records), expected)
#define ASSERT_REFUSED(spec, records, fragment)                                                                        \
    ck_assert_msg(strncmp(fake_apply(spec, records), "error: ", 7) == 0 && unit_err.code == WEIR_EDATA &&              \
                      strstr(unit_err.message, fragment),                                                              \
                  "%s gave %s", records, fake_apply(spec, records))

#endif
