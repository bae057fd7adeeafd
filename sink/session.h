/* One run of a sink, over topics that stay as they were found: a thread that reads (intake.c) and some that write
 * (lane.c). Whatever upsets it ends it, and the next one starts from the stored progress. */
#ifndef WEIR_SESSION_H
#define WEIR_SESSION_H

#include "sink/load.h"
#include "sink/survey.h"

enum { WEIR_MAX_LANES = 4 };

typedef struct weir_session weir_session;

/* From a survey just taken, which must outlive the session. NULL on failure. */
weir_session *weir_session_open(weir_survey *survey, weir_trouble *trouble);
/* Ends it at once: a transaction under way is rolled back. Accepts NULL. */
void weir_session_close(weir_session *session);
/* Called a few times a second. Gives what holds the session up, or, with false, why it has ended. */
bool weir_session_tend(weir_session *session, weir_trouble *trouble);
/* Adds members on the writers to the flow's details. */
void weir_session_describe(weir_session *session, weir_buffer *details);

/* The rest is for the session's own threads. */

typedef struct {
    int64_t next;          /* after the last record read; the reader's own */
    int64_t tail, end;     /* no record lies between these, only transaction markers or what was aborted */
    size_t lane, last_use; /* the second is that lane's own */
} weir_session_partition;

typedef struct {
    weir_topic_facts facts;
    weir_cursor start;
    weir_offsets ends;
    weir_session_partition *partitions;
} weir_session_topic;

/* A writer's thread, with the partitions whose records go to it. */
typedef struct {
    weir_session *session;
    weir_thread thread;
    weir_load waiting;
    bool busy;
    weir_writer *writer;
    int64_t began; /* its transaction, or zero */
    bool may_time_out, timed_out;
    weir_error trouble;
    weir_arena advice_arena;
    weir_texts advice;
} weir_lane;

struct weir_session {
    weir_sink_context *context;
    weir_client *admin;
    weir_kafka_reader *reader;
    weir_thread intake;
    weir_arena arena;
    weir_session_topic *topics; /* as in the description */
    weir_text reads;            /* for WEIR_METADATA_READS */
    size_t lane_count;
    bool entered;
    atomic_bool ended;
    _Atomic int64_t gated_until; /* after a deadlock */

    weir_monitor lock; /* guards the rest, and each partition's tail and end */
    weir_lane lanes[WEIR_MAX_LANES];
    weir_trouble ending, intake_trouble;
};

/* Only the first call counts. With no trouble, the sink looks at its topics again and goes on. */
void weir_session_end(weir_session *session, const weir_trouble *trouble);

void *weir_intake_run(void *session);
void *weir_lane_run(void *lane);

#endif
