/* The one value model: everything that Cypher, the log or a record can hold. A value owns nothing; it points into
 * an arena or into the bytes that it was read from. A zeroed value is null. */
#ifndef WEIR_VALUE_H
#define WEIR_VALUE_H

#include "core/arena.h"

/* Every walk of a value recurses, so every reader refuses deeper nesting. */
enum { WEIR_MAX_DEPTH = 200 };

typedef enum {
    WEIR_NULL,
    WEIR_BOOLEAN,
    WEIR_INTEGER,
    WEIR_FLOAT,
    WEIR_STRING,
    WEIR_BYTES,
    WEIR_POINT,
    WEIR_DURATION,
    WEIR_DATE,
    WEIR_TIME,
    WEIR_DATE_TIME,
    WEIR_LOCAL_TIME,
    WEIR_LOCAL_DATE_TIME,
    WEIR_LIST,
    WEIR_MAP,
    WEIR_NODE,
    WEIR_RELATIONSHIP,
    WEIR_PATH /* a list: a node, then each relationship with the node it leads to */
} weir_kind;

typedef struct weir_value weir_value;
typedef struct weir_member weir_member;
typedef struct weir_entity weir_entity;

typedef struct {
    weir_value *items;
    size_t count;
} weir_list;

typedef struct {
    weir_member *items;
    size_t count;
} weir_members;

enum { WEIR_NO_ZONE = -1 };

/* A date, a time or both. `seconds` count from 1970 or from midnight, in UTC if the kind has an offset. */
typedef struct {
    int64_t seconds;
    int32_t nanos;
    int32_t offset; /* in seconds; unused if there is a zone */
    int32_t zone;   /* Neo4j's number for a named zone, or WEIR_NO_ZONE */
} weir_moment;

typedef struct {
    int64_t months, days, seconds;
    int32_t nanos; /* 0 to 999,999,999 whatever the sign of the seconds */
} weir_duration;

typedef struct {
    int32_t srid;
    const char *name;
    size_t dimensions;
    const char *axes[3];
} weir_crs;

typedef struct {
    const weir_crs *crs;
    double coordinates[3];
} weir_point;

struct weir_value {
    weir_kind kind;
    uint8_t stored_as; /* the wire type that it was read from, if any: it tells an int[] from a long[] */
    union {
        bool boolean;
        int64_t integer;
        double real;
        weir_text text; /* of a string, in UTF-8, or of bytes */
        weir_list list;
        weir_members map;
        const weir_point *point;
        const weir_duration *duration;
        const weir_moment *moment;
        const weir_entity *entity;
    };
};

struct weir_member {
    weir_text name;
    weir_value value;
};

struct weir_entity {
    int64_t id;
    weir_texts labels; /* of a relationship: its type */
    weir_members properties;
    const weir_entity *start, *end;
};

static inline weir_value weir_boolean(bool value)
{
    return (weir_value){.kind = WEIR_BOOLEAN, .boolean = value};
}

static inline weir_value weir_integer(int64_t value)
{
    return (weir_value){.kind = WEIR_INTEGER, .integer = value};
}

static inline weir_value weir_float(double value)
{
    return (weir_value){.kind = WEIR_FLOAT, .real = value};
}

/* Absent text gives null. */
static inline weir_value weir_string(weir_text text)
{
    return (weir_value){.kind = text.data ? WEIR_STRING : WEIR_NULL, .text = text};
}

static inline weir_value weir_bytes(weir_text bytes)
{
    return (weir_value){.kind = bytes.data ? WEIR_BYTES : WEIR_NULL, .text = bytes};
}

static inline weir_value weir_list_of(weir_value *items, size_t count)
{
    return (weir_value){.kind = WEIR_LIST, .list = {items, count}};
}

static inline weir_value weir_map_of(weir_member *items, size_t count)
{
    return (weir_value){.kind = WEIR_MAP, .map = {items, count}};
}

/* The member of that name, or NULL. */
const weir_value *weir_members_find(weir_members members, weir_text name);
/* Never NULL: the result is null if `map` is no map or lacks the member, so calls can be chained. */
const weir_value *weir_field(const weir_value *map, const char *name);
/* Each views a value as one kind, and gives nothing (or zero) for any other. */
weir_text weir_as_text(const weir_value *value);
weir_list weir_as_list(const weir_value *value);
weir_members weir_as_members(const weir_value *value);
int64_t weir_as_integer(const weir_value *value);
bool weir_is_true(const weir_value *value);

/* The same kind and the same content, to the bit: 1 is not 1.0, and NaN is NaN. */
bool weir_value_identical(const weir_value *a, const weir_value *b);
/* Cypher's name for the kind, with its article: "an integer". */
const char *weir_kind_name(weir_kind kind);

/* Each returns NULL for a reference system that Neo4j does not have. */
const weir_crs *weir_crs_numbered(int32_t srid);
const weir_crs *weir_crs_named(weir_text name);

#endif
