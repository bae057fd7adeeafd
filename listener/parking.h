/* Messages for a topic that will not take them wait in a journal of that topic's own, so that a misspelt name cannot
 * pin the transaction log. */
#ifndef WEIR_PARKING_H
#define WEIR_PARKING_H

#include "listener/message.h"
#include "listener/topic.h"

#define WEIR_PARKING_LIMIT (1024 * (int64_t)WEIR_MIB)

/* Finds what an earlier run has parked. A journal that cannot be opened holds the topic back, and is tried again by
 * the next call. */
bool weir_parking_open(weir_topic *topic, const char *state_directory);
/* False if the topic has no more room, or the disk has failed. It then stops parking. */
bool weir_parking_add(weir_topic *topic, const weir_record *record);
/* Must succeed before the topic's cursor moves past what has been added. */
bool weir_parking_sync(weir_topic *topic);
bool weir_parking_erase(weir_topic *topic, const char *state_directory, weir_error *err);

#endif
