#include "core/kafka_admin.h"

#include <stdio.h>
#include <unistd.h>

enum { CREATION_WAIT_MS = 1500, CREATION_POLL_MS = 25 };

typedef struct {
    weir_client *client;
    rd_kafka_t *handle;
    weir_patience patience;
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *queue;
    rd_kafka_event_t *answer;
    unsigned rejections; /* the client's count as the request began */
} request;

static void end_request(request *call)
{
    if (call->answer)
        rd_kafka_event_destroy(call->answer);
    rd_kafka_AdminOptions_destroy(call->options);
    rd_kafka_queue_destroy(call->queue);
}

static request begin_request(weir_client *client, rd_kafka_admin_op_t operation, weir_patience patience)
{
    rd_kafka_t *handle = weir_client_handle(client);
    request call = {client,
                    handle,
                    patience,
                    rd_kafka_AdminOptions_new(handle, operation),
                    rd_kafka_queue_new(handle),
                    NULL,
                    weir_client_rejections(client)};
    rd_kafka_AdminOptions_set_request_timeout(call.options, (int)patience.milliseconds, NULL, 0);
    return call;
}

#define REQUEST(name, ...) request name __attribute__((cleanup(end_request))) = begin_request(__VA_ARGS__)

static bool check(const request *call, rd_kafka_resp_err_t code, weir_error *err)
{
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || weir_client_fail(call->client, code, err);
}

static bool await(request *call, weir_error *err)
{
    int64_t deadline = weir_now() + call->patience.milliseconds;
    while (!call->answer && !weir_patience_cancelled(call->patience) && weir_now() < deadline) {
        call->answer = rd_kafka_queue_poll(call->queue, WEIR_POLL_SLICE_MS);
        if (weir_client_rejections(call->client) != call->rejections)
            break;
    }
    return check(call, call->answer ? rd_kafka_event_error(call->answer) : RD_KAFKA_RESP_ERR__TIMED_OUT, err);
}

bool weir_admin_describe(weir_client *client, const char *topic, weir_patience patience, weir_topic_facts *facts,
                         weir_error *err)
{
    *facts = (weir_topic_facts){0};
    REQUEST(call, client, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, patience);
    rd_kafka_TopicCollection_t *topics = rd_kafka_TopicCollection_of_topic_names(&topic, 1);
    rd_kafka_DescribeTopics(call.handle, topics, call.options, call.queue);
    rd_kafka_TopicCollection_destroy(topics);
    if (!await(&call, err))
        return false;
    size_t count = 0;
    const rd_kafka_TopicDescription_t **found =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(call.answer), &count);
    facts->refusal =
        count == 1 ? rd_kafka_error_code(rd_kafka_TopicDescription_error(found[0])) : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (facts->refusal == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return weir_fail(err, WEIR_ERETRY, "the topic does not exist. Create it");
    if (!check(&call, facts->refusal, err))
        return false;
    rd_kafka_TopicDescription_partitions(found[0], &count);
    if (count == 0 || count > WEIR_MAX_PARTITIONS)
        return weir_fail(err, WEIR_ERETRY, "the topic has %zu partitions, and Weir takes 1 to %d", count,
                         WEIR_MAX_PARTITIONS);
    facts->partitions = (int32_t)count;
    const char *identity = rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(found[0]));
    snprintf(facts->identity, sizeof facts->identity, "%s", identity ? identity : "");
    return true;
}

static bool create_topic(weir_client *client, const char *topic, const weir_topic_recipe *recipe,
                         weir_patience patience, weir_topic_facts *facts, weir_error *err)
{
    char problem[256];
    rd_kafka_NewTopic_t *wanted =
        rd_kafka_NewTopic_new(topic, (int)recipe->partitions, (int)recipe->replication, problem, sizeof problem);
    if (!wanted)
        return weir_fail(err, WEIR_ERETRY, "%s", problem);
    if (recipe->cleanup_policy)
        rd_kafka_NewTopic_set_config(wanted, "cleanup.policy", recipe->cleanup_policy);
    REQUEST(call, client, RD_KAFKA_ADMIN_OP_CREATETOPICS, patience);
    rd_kafka_CreateTopics(call.handle, &wanted, 1, call.options, call.queue);
    rd_kafka_NewTopic_destroy(wanted);
    if (!await(&call, err))
        return false;
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(call.answer), &count);
    rd_kafka_resp_err_t code = count == 1 ? rd_kafka_topic_result_error(results[0]) : RD_KAFKA_RESP_ERR_NO_ERROR;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS)
        return true;
    facts->refusal = code;
    return weir_fail(err, WEIR_ERETRY, "the topic does not exist and cannot be created: %s",
                     rd_kafka_topic_result_error_string(results[0]));
}

/* A producer's request for a topic's metadata is what makes a broker create it. */
static void mention_topic(weir_client *client, const char *topic)
{
    rd_kafka_topic_t *mentioned = rd_kafka_topic_new(weir_client_handle(client), topic, NULL);
    const struct rd_kafka_metadata *metadata = NULL;
    if (!mentioned)
        return;
    if (rd_kafka_metadata(weir_client_handle(client), 0, mentioned, &metadata, CREATION_WAIT_MS) ==
        RD_KAFKA_RESP_ERR_NO_ERROR)
        rd_kafka_metadata_destroy(metadata);
    rd_kafka_topic_destroy(mentioned);
}

bool weir_admin_provide(weir_client *client, const char *topic, const weir_topic_recipe *recipe, weir_patience patience,
                        weir_topic_facts *facts, weir_error *err)
{
    int64_t deadline = 0;
    while (!weir_admin_describe(client, topic, patience, facts, err)) {
        if (facts->refusal != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || (deadline && weir_now() > deadline))
            return false;
        if (deadline) {
            usleep(CREATION_POLL_MS * 1000);
            continue;
        }
        if (!recipe->create)
            mention_topic(client, topic);
        else if (!create_topic(client, topic, recipe, patience, facts, err))
            return false;
        deadline = weir_now() + CREATION_WAIT_MS;
    }
    return true;
}

static rd_kafka_topic_partition_list_t *list_partitions(const weir_offsets *offsets, int64_t offset)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)offsets->count);
    for (size_t i = 0; i < offsets->count; i++)
        rd_kafka_topic_partition_list_add(list, offsets->topic, (int32_t)i)->offset = offset;
    return list;
}

static bool take_offset(const request *call, const rd_kafka_topic_partition_t *answer, const weir_offsets *offsets,
                        weir_error *err)
{
    if (answer->partition >= 0 && (size_t)answer->partition < offsets->count)
        offsets->items[answer->partition] = WEIR_MAX(answer->offset, WEIR_NO_OFFSET);
    return check(call, answer->err, err) || weir_fail_in(err, "partition %d", answer->partition);
}

/* `wanted` is a time, or one of librdkafka's negative constants. */
static bool list_offsets(weir_client *client, int64_t wanted, bool committed, weir_patience patience,
                         const weir_offsets *offsets, weir_error *err)
{
    REQUEST(call, client, RD_KAFKA_ADMIN_OP_LISTOFFSETS, patience);
    rd_kafka_error_destroy(rd_kafka_AdminOptions_set_isolation_level(
        call.options, committed ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED));
    rd_kafka_topic_partition_list_t *partitions = list_partitions(offsets, wanted);
    rd_kafka_ListOffsets(call.handle, partitions, call.options, call.queue);
    rd_kafka_topic_partition_list_destroy(partitions);
    if (!await(&call, err))
        return false;
    size_t count = 0;
    const rd_kafka_ListOffsetsResultInfo_t **found =
        rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(call.answer), &count);
    for (size_t i = 0; i < count; i++)
        if (!take_offset(&call, rd_kafka_ListOffsetsResultInfo_topic_partition(found[i]), offsets, err))
            return false;
    return count == offsets->count || check(&call, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, err);
}

bool weir_admin_offsets(weir_client *client, weir_offset_kind kind, weir_patience patience, const weir_offsets *offsets,
                        weir_error *err)
{
    return list_offsets(client, kind == WEIR_EARLIEST ? RD_KAFKA_OFFSET_SPEC_EARLIEST : RD_KAFKA_OFFSET_SPEC_LATEST,
                        kind == WEIR_LATEST_COMMITTED, patience, offsets, err);
}

bool weir_admin_offsets_at(weir_client *client, int64_t time, weir_patience patience, const weir_offsets *offsets,
                           weir_error *err)
{
    return list_offsets(client, WEIR_MAX(time, 0), true, patience, offsets, err);
}

/* `offsets` receives the group's answer, if it has room for it. */
static bool take_group(const request *call, const rd_kafka_group_result_t **groups, size_t count,
                       const weir_offsets *offsets, weir_error *err)
{
    if (!check(call,
               count == 1 ? rd_kafka_error_code(rd_kafka_group_result_error(groups[0])) : RD_KAFKA_RESP_ERR__BAD_MSG,
               err))
        return false;
    const rd_kafka_topic_partition_list_t *partitions = rd_kafka_group_result_partitions(groups[0]);
    for (int i = 0; partitions && i < partitions->cnt; i++)
        if (!take_offset(call, &partitions->elems[i], offsets, err))
            return false;
    return true;
}

bool weir_admin_group_offsets(weir_client *client, const char *group, weir_patience patience,
                              const weir_offsets *offsets, weir_error *err)
{
    REQUEST(call, client, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS, patience);
    rd_kafka_topic_partition_list_t *partitions = list_partitions(offsets, RD_KAFKA_OFFSET_INVALID);
    rd_kafka_ListConsumerGroupOffsets_t *question = rd_kafka_ListConsumerGroupOffsets_new(group, partitions);
    rd_kafka_ListConsumerGroupOffsets(call.handle, &question, 1, call.options, call.queue);
    rd_kafka_ListConsumerGroupOffsets_destroy(question);
    rd_kafka_topic_partition_list_destroy(partitions);
    WEIR_EACH (offset, *offsets)
        *offset = WEIR_NO_OFFSET;
    size_t count = 0;
    const rd_kafka_group_result_t **groups =
        await(&call, err) ? rd_kafka_ListConsumerGroupOffsets_result_groups(
                                rd_kafka_event_ListConsumerGroupOffsets_result(call.answer), &count)
                          : NULL;
    return (groups && take_group(&call, groups, count, offsets, err)) ||
           weir_fail_in(err, "cannot read the offsets of group %s", group);
}

bool weir_admin_commit(weir_client *client, const char *group, weir_patience patience, const weir_offsets *offsets,
                       weir_error *err)
{
    REQUEST(call, client, RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS, patience);
    rd_kafka_topic_partition_list_t *partitions = rd_kafka_topic_partition_list_new((int)offsets->count);
    for (size_t i = 0; i < offsets->count; i++)
        if (offsets->items[i] != WEIR_NO_OFFSET)
            rd_kafka_topic_partition_list_add(partitions, offsets->topic, (int32_t)i)->offset = offsets->items[i];
    bool nothing_to_commit = partitions->cnt == 0;
    rd_kafka_AlterConsumerGroupOffsets_t *order = rd_kafka_AlterConsumerGroupOffsets_new(group, partitions);
    if (!nothing_to_commit)
        rd_kafka_AlterConsumerGroupOffsets(call.handle, &order, 1, call.options, call.queue);
    rd_kafka_AlterConsumerGroupOffsets_destroy(order);
    rd_kafka_topic_partition_list_destroy(partitions);
    if (nothing_to_commit)
        return true;
    size_t count = 0;
    const rd_kafka_group_result_t **groups =
        await(&call, err) ? rd_kafka_AlterConsumerGroupOffsets_result_groups(
                                rd_kafka_event_AlterConsumerGroupOffsets_result(call.answer), &count)
                          : NULL;
    return (groups && take_group(&call, groups, count, &(weir_offsets){0}, err)) ||
           weir_fail_in(err, "cannot commit the offsets of group %s", group);
}

bool weir_admin_group_reads(weir_client *client, const char *group, const char *topic, weir_patience patience,
                            bool *reads, weir_error *err)
{
    *reads = false;
    REQUEST(call, client, RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS, patience);
    rd_kafka_DescribeConsumerGroups(call.handle, &group, 1, call.options, call.queue);
    if (!await(&call, err))
        return weir_fail_in(err, "cannot describe group %s", group);
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **groups = rd_kafka_DescribeConsumerGroups_result_groups(
        rd_kafka_event_DescribeConsumerGroups_result(call.answer), &count);
    size_t members = count == 1 ? rd_kafka_ConsumerGroupDescription_member_count(groups[0]) : 0;
    for (size_t i = 0; i < members; i++) {
        const rd_kafka_topic_partition_list_t *assigned = rd_kafka_MemberAssignment_partitions(
            rd_kafka_MemberDescription_assignment(rd_kafka_ConsumerGroupDescription_member(groups[0], i)));
        for (int j = 0; assigned && j < assigned->cnt; j++)
            *reads |= strcmp(assigned->elems[j].topic, topic) == 0;
    }
    return true;
}
