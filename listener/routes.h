/* Which changes go to which topics, and which of their properties (docs/events.md). */
#ifndef WEIR_ROUTES_H
#define WEIR_ROUTES_H

#include "core/buffer.h"
#include "core/map.h"
#include "listener/connect/selector.h"

typedef struct {
    weir_texts names;              /* labels, any one of which will do, or a type; none matches everything */
    weir_texts included, excluded; /* with none included, all are */
} weir_rule;

typedef WEIR_VECTOR(weir_rule) weir_rules;

typedef enum { WEIR_KEY_ELEMENT_ID, WEIR_KEY_SKIP, WEIR_KEY_ENTITY_KEYS, WEIR_KEY_WHOLE_VALUE } weir_key_strategy;

typedef struct {
    weir_text topic;      /* ends with a NUL */
    weir_rules rules[2];  /* for nodes, and for relationships */
    weir_text texts[2];   /* what they were read from */
    bool all_keys;        /* key_strategy=all */
    weir_text descriptor; /* if whole documents are sent */

    /* A connector's. Its rules then only narrow the search, and these decide. */
    weir_change_selectors selectors;
    WEIR_VECTOR(weir_value) specs; /* what they were read from */
    weir_key_strategy key_strategy;
    bool entity_event; /* the value is only the event's member "event" */
} weir_route;

typedef WEIR_VECTOR(weir_route *) weir_route_list;

/* Zeroed routes send nothing. They live in an arena and, once made, can be shared between threads. */
typedef struct {
    bool compact;
    weir_route_list all, of_documents;
    weir_map by_topic;
    weir_map by_name[2]; /* to a weir_route_list; rules with no name are under the empty one */
} weir_routes;

/* Adds the rules of one setting. The topic's route is returned, or NULL. */
weir_route *weir_routes_add(weir_routes *routes, weir_text topic, bool relationships, weir_text rules,
                            weir_arena *arena, weir_error *err);
bool weir_routes_add_documents(weir_routes *routes, weir_text topic, weir_text descriptor, weir_arena *arena,
                               weir_error *err);
/* Likewise for a connector's selectors, given as to weir_selectors_read(). The route borrows from `spec`. */
weir_route *weir_routes_select(weir_routes *routes, weir_text topic, const weir_value *spec, weir_arena *arena,
                               weir_error *err);
weir_route *weir_routes_find(const weir_routes *routes, weir_text topic);

/* The stored form. */
void weir_routes_put_json(weir_buffer *out, const weir_routes *routes);
bool weir_routes_from_json(const weir_value *json, weir_arena *arena, weir_routes *routes, weir_error *err);

/* The routes that the entity was on before the change or is on after it. False when memory is out. */
bool weir_routes_match(const weir_routes *routes, const weir_change *change, weir_arena *arena,
                       weir_route_list *matches);
bool weir_route_takes(const weir_route *route, bool relationship, const weir_texts *labels);

/* A property is shown only if every rule of the filter shows it. */
typedef WEIR_VECTOR(const weir_rule *) weir_filter;

/* Adds the route's rules that hide anything and match the labels, if any are given. Accepts no route. False when memory
 * is out. */
bool weir_filter_add(weir_filter *filter, const weir_route *route, bool relationship, const weir_texts *labels,
                     weir_arena *arena);
bool weir_filter_shows(const weir_filter *filter, weir_text name);
/* Replaces `properties` with those shown. False when memory is out. */
bool weir_filter_apply(const weir_filter *filter, weir_members *properties, weir_arena *arena);

#endif
