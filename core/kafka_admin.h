/* Questions and orders to the cluster. Each blocks within its patience, and several threads may share a client, as
 * long as it has no delivery callback that minds which thread runs it. */
#ifndef WEIR_KAFKA_ADMIN_H
#define WEIR_KAFKA_ADMIN_H

#include "core/kafka_client.h"

enum { WEIR_MAX_PARTITIONS = 100000, WEIR_NO_OFFSET = -1 };

typedef struct {
    rd_kafka_resp_err_t refusal; /* the broker's own word on the topic, if it gave one */
    int32_t partitions;
    char identity[32]; /* changes when the topic is deleted and made again */
} weir_topic_facts;

bool weir_admin_describe(weir_client *client, const char *topic, weir_patience patience, weir_topic_facts *facts,
                         weir_error *err);

typedef struct {
    bool create;                     /* if false, creation is left to the broker's auto.create.topics.enable */
    int64_t partitions, replication; /* -1 for the broker's default */
    const char *cleanup_policy;      /* or NULL */
} weir_topic_recipe;

/* Describes a topic that is to be written to, having it made if it does not exist. */
bool weir_admin_provide(weir_client *client, const char *topic, const weir_topic_recipe *recipe, weir_patience patience,
                        weir_topic_facts *facts, weir_error *err);

/* An offset for each partition of a topic. */
typedef struct {
    const char *topic;
    int64_t *items;
    size_t count;
} weir_offsets;

typedef enum { WEIR_EARLIEST, WEIR_LATEST, WEIR_LATEST_COMMITTED } weir_offset_kind;

bool weir_admin_offsets(weir_client *client, weir_offset_kind kind, weir_patience patience, const weir_offsets *offsets,
                        weir_error *err);
/* The first record at or after a time, in milliseconds since 1970; or WEIR_NO_OFFSET. */
bool weir_admin_offsets_at(weir_client *client, int64_t time, weir_patience patience, const weir_offsets *offsets,
                           weir_error *err);
/* Both use WEIR_NO_OFFSET for a partition with none. Committing needs the group to have no members. */
bool weir_admin_group_offsets(weir_client *client, const char *group, weir_patience patience,
                              const weir_offsets *offsets, weir_error *err);
bool weir_admin_commit(weir_client *client, const char *group, weir_patience patience, const weir_offsets *offsets,
                       weir_error *err);
/* Whether a member of the group is reading the topic. */
bool weir_admin_group_reads(weir_client *client, const char *group, const char *topic, weir_patience patience,
                            bool *reads, weir_error *err);

#endif
