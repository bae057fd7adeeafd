/* Work with a sink's strategy or topics that a procedure's caller waits for, beside the sink itself. */
#ifndef WEIR_ERRAND_H
#define WEIR_ERRAND_H

#include "sink/context.h"
#include "sink/load.h"

typedef struct weir_errand weir_errand;

/* Fill the first group, and zero the rest. */
struct weir_errand {
    weir_commons *commons;
    const weir_description *description;
    const atomic_bool *cancel;
    weir_arena *arena; /* for what outlasts the errand */
    weir_error *err;

    const weir_strategy *strategy;
    weir_writer *writer;
    weir_client *admin;
    weir_kafka_reader *reader;
    weir_load load; /* the records that have been read */
    atomic_bool overdue;
};

enum { WEIR_ERRAND_SECONDS = 30 };

/* Runs the work on a thread of its own, with the strategy and the writer ready, and then releases all that the errand
 * has. Its transaction is ended if it is cancelled or takes too long: it might be waiting for the caller's locks. */
bool weir_errand_run(weir_errand *errand, bool (*work)(weir_errand *errand));

/* A topic as it is now. The offsets live in the errand's arena. */
typedef struct {
    weir_topic_facts facts;
    weir_offsets starts, ends;
} weir_extent;

bool weir_errand_measure(weir_errand *errand, const char *topic, weir_extent *extent);
/* Once. Loads the records from the extent's starts to its ends that `wants` accepts, or all if that is NULL, up to
 * `limit` records or some megabytes. A partition that starts at WEIR_NO_OFFSET is left out. */
bool weir_errand_read(weir_errand *errand, const weir_extent *extent, size_t limit,
                      bool (*wants)(const weir_errand *errand, const rd_kafka_message_t *message));

#endif
