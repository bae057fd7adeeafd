/* Which of a node's links each object of a field is. */
#ifndef WEIR_MATCH_H
#define WEIR_MATCH_H

#include "sink/document/web.h"

typedef struct {
    weir_web_node *end;
    weir_web_link *link;
} weir_pairing;

/* Completes a pairing for each object, in which a shared one has its end already. What is missing is made. */
bool weir_pair_objects(weir_web *web, const weir_descriptor *descriptor, weir_web_node *start,
                       const weir_object_field *field, weir_pairing *pairings);

#endif
