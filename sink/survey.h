/* What the broker says of a sink's topics, and what the sink tells its consumer group. One thread uses a survey. */
#ifndef WEIR_SURVEY_H
#define WEIR_SURVEY_H

#include "sink/context.h"

typedef struct {
    weir_topic_facts facts;       /* with no partitions while it is not to be had */
    bool awaited;                 /* it has been seen not to exist, so all that it will hold is new */
    weir_offsets ends, committed; /* the second, as far as this survey has told the group */
} weir_surveyed_topic;

typedef struct {
    weir_sink_context *context;
    weir_patience patience;
    weir_client *admin; /* of its own: on the reader's connections, questions would wait behind its long polls */
    weir_arena arena;
    struct {
        weir_surveyed_topic *items;
        size_t count;
    } topics;           /* as in the description */
    bool changed;       /* a topic has come, gone, been made again or grown. The user lowers this. */
    weir_error absence; /* of the first topic that is not to be had */
    weir_error commit_fault;
    int64_t next_commit;
} weir_survey;

weir_survey weir_survey_of(weir_sink_context *context, const atomic_bool *cancel);
void weir_survey_release(weir_survey *survey);
bool weir_survey_take(weir_survey *survey, weir_error *err);

/* Commits the sink's progress to its group, where that has moved. A failure is only noted. */
void weir_survey_commit(weir_survey *survey);
/* Sets the flow's lag, and adds members on the partitions and the group to its details. */
void weir_survey_describe(weir_survey *survey, weir_buffer *details);

static inline bool weir_same_topic(const weir_topic_facts *a, const weir_topic_facts *b)
{
    return a->partitions == b->partitions && strcmp(a->identity, b->identity) == 0;
}

#endif
