/* The nodes and links that a batch of documents touches, as they would be after each document. A load changes them
 * here, and then has the differences drafted, so a document that says nothing new writes nothing. */
#ifndef WEIR_WEB_H
#define WEIR_WEB_H

#include "sink/document/outline.h"
#include "sink/write/lookup.h"

typedef struct weir_web_node weir_web_node;

typedef struct {
    weir_element *element; /* NULL until it has been drafted */
    weir_element *end;
    weir_text type;
    weir_link_mark mark, written_mark;
    int64_t index, written_index;
    bool released, taken; /* by the present document, and by its present field */
} weir_web_link;

typedef WEIR_VECTOR(weir_web_link *) weir_web_links;

struct weir_web_node {
    weir_element *element;
    weir_stored_node stored;
    weir_map links_by_type, links_by_serial;
    int64_t arrivals; /* links to it that the batch has made, less those that it has deleted */

    /* Of the present document. */
    bool touched;
    bool answered; /* the document answers for it, so what it no longer claims here is to go */
    bool forsaken; /* a link to it has been deleted */
    weir_web_links changed_links;
};

typedef struct {
    weir_draft *draft;
    weir_map nodes;
    WEIR_VECTOR(weir_web_node *) touched;
    size_t compared;  /* links, for the present document */
    weir_buffer text; /* scratch, which the owner frees */
} weir_web;

/* As in a draft, pointers are NULL on failure, and the draft's error describes it. */

/* Locks and reads a stored node when it is first asked for. */
weir_web_node *weir_web_node_of(weir_web *web, weir_element *element);
weir_web_node *weir_web_create(weir_web *web, const weir_selector *selector, weir_node_origin origin, int64_t free_in);
/* Must precede any change to a node or its links. */
bool weir_web_touch(weir_web *web, weir_web_node *node);
weir_stored_field *weir_web_field(weir_web *web, weir_web_node *node, weir_text name);
bool weir_web_set(weir_web *web, weir_web_node *node, const char *name, weir_text value);

/* Deleted links stay in the list, with no end. */
weir_web_links *weir_web_links_of(weir_web *web, weir_web_node *node, weir_text type);
weir_web_link *weir_web_link_new(weir_web *web, weir_web_node *start, weir_text type, weir_web_node *end);
/* Must precede any change to a link, and gives it a serial if it has none. */
bool weir_web_touch_link(weir_web *web, weir_web_node *start, weir_web_link *link);

/* Ends a document: removes what it released and nobody claims, and drafts the differences. `deleted` is the root of a
 * tombstone, or NULL. */
bool weir_web_settle(weir_web *web, const weir_descriptor *descriptor, weir_web_node *deleted);

#endif
