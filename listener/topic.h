/* How far each topic has got in the stream. */
#ifndef WEIR_TOPIC_H
#define WEIR_TOPIC_H

#include "core/log.h"
#include "core/map.h"
#include "core/record_id.h"
#include "core/thread.h"
#include "listener/journal.h"

/* A point in the stream, which is the log with the outbox's frames merged in at their stamps. */
typedef struct {
    weir_log_position log;
    int64_t outbox;
} weir_place;

/* The position in a record's id is this plus an offset for what comes from the outbox. */
#define WEIR_OUTBOX_POSITION INT64_C(1000000000000)

int weir_place_compare(const weir_place *a, const weir_place *b);
void weir_place_put_json(weir_buffer *out, const weir_place *place);
weir_place weir_place_of(const weir_value *json);

typedef struct {
    weir_place place;
    int64_t sequence; /* of the last record before it */
} weir_cursor;

/* Every record up to `id` that belongs in a partition is there, before `offset`. */
typedef struct {
    int64_t offset;
    weir_record_id id;
} weir_ack;

typedef struct {
    weir_ack acked;
    weir_ack delivered;    /* ahead of that only inside a Kafka transaction */
    weir_record_id handed; /* to the producer; a record up to this is not sent again */
    size_t in_flight;
    int64_t proven_until; /* while the broker is sure to know the producer's sequence numbers here */
} weir_partition;

/* A cursor that the topic reaches once the records before it are acknowledged. */
typedef struct weir_mark {
    struct weir_mark *next;
    weir_cursor cursor;
    size_t outstanding;
    bool open; /* more records may join it */
} weir_mark;

/* How a topic is sent to after a failure, so that the next failure harms no other topic and shows its culprit. */
typedef enum { WEIR_TRUSTED, WEIR_ALONE, WEIR_SMALL_BATCHES, WEIR_SINGLY } weir_caution;

typedef struct weir_topic {
    const char *name;
    weir_cursor acked, sent;
    struct {
        weir_partition *items;
        size_t count;
    } partitions;    /* none until it has been probed, and again once it has been forgotten */
    int32_t modulus; /* the partition count that keys are hashed to, which holds until then */
    WEIR_VECTOR(weir_record_id) skipped;
    weir_mark *oldest_mark, *newest_mark;
    size_t bytes_in_flight;
    int64_t last_progress;

    bool ready;       /* probed, and stored since */
    bool wants_probe; /* it has a record and is not ready */
    bool stalled;     /* it sits out until all that is in flight is acknowledged */
    bool must_rewind; /* something in flight failed */
    bool blamed;      /* and not only for another's sake */
    bool vetted;      /* since the server started, it has been seen to hold nothing of ours from the future */
    bool probed;      /* its probe has succeeded, and the findings wait to be stored */
    bool unverified;  /* a probe was not allowed to read it, so records may have been repeated */
    bool orphaned;    /* scratch: its sender is being retired */
    int64_t retry_at, backoff, refresh_at;
    struct weir_probe *probe;
    struct weir_sender *sender;
    weir_caution caution;
    weir_record_id failed_at;
    weir_error fault;       /* why it is held back */
    bool at_fault;          /* that is the topic's doing, and not the broker's */
    weir_record_id refused; /* a record that can never be sent */

    bool parking; /* its messages go to `parked`, and leave the log free */
    weir_journal *parked;
    int64_t unparked; /* the offset up to which they have been handed over */
    bool parked_unsynced;

    /* Scratch of the reader. */
    bool reading;
    int64_t sequence;
    struct {
        int64_t records, written, events, events_written;
    } tally;
} weir_topic;

typedef struct {
    weir_arena arena;
    weir_map by_name;
    WEIR_VECTOR(weir_topic *) all;
} weir_topics;

/* NULL when memory is out. */
weir_topic *weir_topics_add(weir_topics *topics, weir_text name, const weir_place *place);
void weir_topics_free(weir_topics *topics);

/* Makes room for more partitions, which start with no offset. */
bool weir_topic_widen(weir_topic *topic, size_t partitions, weir_error *err);
/* The open mark, begun if need be. NULL when memory is out. */
weir_mark *weir_topic_mark(weir_topic *topic);
/* Ends the open mark at the cursor `sent`. */
void weir_topic_close_mark(weir_topic *topic);
/* Moves `acked` as far as acknowledgements allow. */
void weir_topic_advance(weir_topic *topic);
/* Goes back to `acked`, to be probed afresh. Nothing may be in flight. */
void weir_topic_rewind(weir_topic *topic);
/* Gives up everything before `place`, leaving a gap in the sequence. Nothing may be in flight. */
void weir_topic_jump(weir_topic *topic, const weir_place *place);
bool weir_record_id_is_before(weir_record_id id, int64_t epoch, const weir_place *place);
/* If no record after the cursor can be in Kafka, drops what is known of the partitions: nothing then needs looking
 * for after a crash, and the next probe may bring a new partition count. */
void weir_topic_forget_if_settled(weir_topic *topic, int64_t epoch);
bool weir_topic_skips(const weir_topic *topic, weir_record_id id);
void weir_topic_clear_fault(weir_topic *topic);
/* A record is in Kafka. If it is the one that failed, or a later one, the fault is over. */
void weir_topic_note_passed(weir_topic *topic, weir_record_id id);

static inline bool weir_topic_has_parked(const weir_topic *topic)
{
    return topic->parked && topic->parked->end > 0;
}

/* Whether it can take the next records of the stream. */
static inline bool weir_topic_can_read(const weir_topic *topic)
{
    return topic->parking ||
           !(topic->wants_probe || topic->stalled || topic->must_rewind || weir_topic_has_parked(topic));
}

/* `head` is left out of the stored form of a topic that is level with it. */
void weir_topic_put_json(weir_buffer *out, const weir_topic *topic, const weir_place *head);
bool weir_topics_add_json(weir_topics *topics, const weir_member *json, const weir_place *head, weir_error *err);

#endif
