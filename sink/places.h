/* Where in its topics a sink starts, and the ways of moving it. The caller has entered the progress, and no writer of
 * the sink is at work. */
#ifndef WEIR_PLACES_H
#define WEIR_PLACES_H

#include "sink/survey.h"

/* Gives the cursor of a surveyed topic that exists, having made it or brought it up to date. The caller saves. */
bool weir_place_find(weir_survey *survey, size_t topic, weir_arena *arena, weir_cursor *cursor, weir_trouble *trouble);

/* Moves the sink past the obstacle, and saves. Only a lost place needs the broker. */
bool weir_place_skip(weir_survey *survey, const weir_obstacle *obstacle, weir_error *err);

typedef struct {
    weir_text topic;   /* absent for all the sink's */
    int64_t partition; /* negative for all */
    enum { WEIR_TO_EARLIEST, WEIR_TO_LATEST, WEIR_TO_OFFSET, WEIR_TO_TIME } kind;
    int64_t value; /* the offset, or milliseconds since 1970 */
} weir_destination;

/* Moves the sink in all the chosen partitions or in none, and saves. */
bool weir_place_seek(weir_survey *survey, const weir_destination *destination, weir_error *err);

#endif
