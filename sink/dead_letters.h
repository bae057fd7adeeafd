/* Sends bad records to a sink's dead letter topic. One thread uses it. */
#ifndef WEIR_DEAD_LETTERS_H
#define WEIR_DEAD_LETTERS_H

#include "sink/load.h"

typedef struct {
    char text[320];
} weir_header_name;

/* The name of a context header, such as "offset", with the sink's prefix. */
weir_header_name weir_context_header(const weir_description *description, const char *name);

/* Fill the first three, and zero the rest. */
typedef struct {
    const weir_description *description;
    const char *database;
    const atomic_bool *cancel;
    weir_client *courier;
} weir_dead_letters;

/* Sends each item that is bad and not yet reported, and waits until the broker has them all. WEIR_EDATA means that
 * it will never take one of them. */
bool weir_dead_letters_send(weir_dead_letters *letters, weir_items items, weir_error *err);
void weir_dead_letters_close(weir_dead_letters *letters);

#endif
