/* Gets records to their topics: keeps the clients, prepares topics, bounds what is in flight, and recovers from
 * failures by sending topics back to their cursors. */
#ifndef WEIR_DELIVERY_H
#define WEIR_DELIVERY_H

#include "listener/ledger.h"
#include "listener/sender.h"
#include "listener/stamping.h"

enum { WEIR_MAX_SENDERS = 17 };

/* `ledger`, `cancel` and `traffic.wake` need setting. */
typedef struct {
    weir_ledger *ledger;
    const atomic_bool *cancel;
    weir_traffic traffic;

    weir_arena plan_arena;
    weir_delivery_plan plan;
    weir_client *admin;
    weir_stamping stamping;
    weir_sender *senders[WEIR_MAX_SENDERS]; /* the first is shared, and each other one serves a topic in trouble */
    weir_error fault;                       /* of the clients, and not of one topic */
    int64_t retry_at;
    bool committing;

    weir_place start; /* where the stream ended when the server started */
    bool outrun;      /* a topic is ahead of that, so the state files have been restored with the database */
} weir_delivery;

/* Copies the plan. If it differs, sending starts afresh. */
bool weir_delivery_adopt(weir_delivery *delivery, const weir_delivery_plan *plan, weir_error *err);
/* Closes every client. Afterwards nothing is in flight, and every topic is back at its cursor. */
void weir_delivery_reset(weir_delivery *delivery);
void weir_delivery_free(weir_delivery *delivery);

/* Books answers and moves everything along, without waiting. True if the ledger must be saved, and
 * weir_delivery_saved() be called, before some topic can go on. */
bool weir_delivery_serve(weir_delivery *delivery);
void weir_delivery_saved(weir_delivery *delivery);
/* Fails while the cluster does not answer. */
bool weir_delivery_watch(weir_delivery *delivery, weir_error *err);

/* With Kafka transactions all topics move together. */
static inline bool weir_delivery_is_lockstep(const weir_delivery *delivery)
{
    return delivery->plan.transactional_id != NULL;
}

/* Whether a run of records may begin. */
bool weir_delivery_is_open(const weir_delivery *delivery);
/* False if the topic must be probed first, which this sets going. */
bool weir_delivery_prepare(weir_topic *topic);
/* Sends or parks the record, unless that has been done before. Waits for room as long as the broker is answering.
 * False if the topic cannot take it now. */
bool weir_delivery_offer(weir_delivery *delivery, weir_topic *topic, const weir_record *record);
/* Sends a run of parked messages. True if there were any to send. */
bool weir_delivery_unpark(weir_delivery *delivery);
/* Ends a run of records. */
void weir_delivery_end_run(weir_delivery *delivery);

#endif
