/* The selectors of a CDC source connector: which changes go to a topic, and which of their properties
 * (docs/source-connectors.md). */
#ifndef WEIR_SELECTOR_H
#define WEIR_SELECTOR_H

#include "listener/change.h"

typedef struct {
    weir_texts labels; /* all of them, or a relationship's type */
    weir_members key;  /* if there are any: exactly one of the entity's keys */
    weir_texts included, excluded;
} weir_entity_filter;

typedef struct {
    bool relationship;
    weir_entity_filter entity, ends[2];
    int operation; /* a weir_operation, or negative for any */
    weir_texts changes_to;
    weir_text authenticated_user, executing_user; /* absent for any */
    weir_members metadata;                        /* strings */
} weir_change_selector;

typedef WEIR_VECTOR(weir_change_selector) weir_change_selectors;

/* In the order of weir_operation, ending with NULL. */
extern const char *const weir_operation_words[];

/* Appends the selectors of a map with the string "pattern", and optionally the strings "operation", "changesTo",
 * "authenticatedUser" and "executingUser" and the map "txMetadata". They borrow from it. */
bool weir_selectors_read(const weir_value *spec, weir_arena *arena, weir_change_selectors *selectors, weir_error *err);

/* A change in its setting. The change and its ends have all their labels, and at least their key properties. */
typedef struct {
    const weir_log_entry *entry;
    const weir_constraints *constraints;
    const weir_change *change, *ends;
} weir_sighting;

bool weir_selector_matches(const weir_change_selector *selector, const weir_sighting *seen);
bool weir_selector_shows(const weir_change_selector *selector, weir_text property);
/* True if it is a uniqueness constraint on that kind of entity, and the entity has its label and all its properties. */
bool weir_constraint_keys(const weir_constraint *constraint, bool relationship, const weir_image *entity);

#endif
