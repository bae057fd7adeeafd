/* A connector's topics.regex. */
#ifndef WEIR_TOPIC_REGEX_H
#define WEIR_TOPIC_REGEX_H

#include "core/arena.h"

/* Appends those of the names, which end with a NUL, that match in full. The expression is Java's, as far as POSIX has
 * its parts, and \d and \w; any other is refused. */
bool weir_topics_matching(weir_text expression, const weir_texts *names, weir_arena *arena, weir_texts *matches,
                          weir_error *err);

#endif
