/* A draft's look-ups: of nodes and relationships by their keys, and of the relationships between two nodes. */
#ifndef WEIR_LOOKUP_H
#define WEIR_LOOKUP_H

#include "sink/write/draft.h"

/* Declares a look-up. If it `merges` and a uniqueness constraint applies, a key that is free will be locked. */
weir_lookup *weir_lookup_want(weir_draft *draft, const weir_selector *selector, bool on_relationships, bool merges);
/* Has Neo4j answer all that have been declared. */
bool weir_lookups_resolve(weir_draft *draft);
/* Moves the element of a write that has just been drafted into the look-ups that it now satisfies. */
bool weir_lookups_follow(weir_draft *draft, const weir_write *write);
/* A copy of what it finds now. */
bool weir_lookup_matches(weir_draft *draft, weir_lookup *lookup, weir_elements *matches);
/* For one that finds nothing: weir_write's `free_in` for a node made from its keys. */
int64_t weir_lookup_free_in(const weir_lookup *lookup);

/* Says that the relationships of a type from one node to another are likely to be asked for. */
bool weir_pair_want(weir_draft *draft, weir_element *start, weir_element *end, weir_text type);
/* Locks the stored nodes found so far, and reads the pairs that are wanted. */
bool weir_pairs_resolve(weir_draft *draft);
/* The pair's relationships as they are now. The list is lent until the pair is next used. */
bool weir_pair_matches(weir_draft *draft, weir_element *start, weir_element *end, weir_text type,
                       weir_elements *matches);
bool weir_pair_add(weir_draft *draft, weir_element *relationship, weir_text type);

#endif
