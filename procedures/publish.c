/* streams.publish and streams.publish.sync */
#include "procedures/publish_format.h"
#include "procedures/transaction_parts.h"

enum {
    RECORD_OVERHEAD = 200, /* Weir's headers, the default key and Kafka's framing */
    LOOKUP_PATIENCE_MS = 1000,
    LOOKUP_REST_MS = 10000,
    MAX_REMEMBERED_TOPICS = 10000
};

typedef struct {
    weir_message message;
    weir_buffer key, value, headers, key_claim, value_claim;
} draft;

static bool hide_in_entity(weir_call *call, const weir_route *route, const weir_entity **entity)
{
    weir_entity *shown = WEIR_NEW(&call->arena, weir_entity, 1);
    weir_filter filter = {0};
    if (!shown)
        return false;
    *shown = **entity;
    *entity = shown;
    bool relationship = shown->start != NULL;
    /* An entity that no rule names is shown no more than any of them would. */
    const weir_texts *labels = weir_route_takes(route, relationship, &shown->labels) ? &shown->labels : NULL;
    return weir_filter_add(&filter, route, relationship, labels, &call->arena) &&
           weir_filter_apply(&filter, &shown->properties, &call->arena) &&
           (!relationship || (hide_in_entity(call, route, &shown->start) && hide_in_entity(call, route, &shown->end)));
}

/* The topic's property filters apply to every entity in the value. False when memory is out. */
static bool hide_properties(weir_call *call, const weir_route *route, weir_value *value)
{
    bool ok = true;
    if (value->kind == WEIR_NODE || value->kind == WEIR_RELATIONSHIP)
        return hide_in_entity(call, route, &value->entity);
    if (value->kind == WEIR_LIST || value->kind == WEIR_PATH)
        WEIR_EACH (item, value->list)
            ok = ok && hide_properties(call, route, item);
    if (value->kind == WEIR_MAP)
        WEIR_EACH (member, value->map)
            ok = ok && hide_properties(call, route, &member->value);
    return ok;
}

static bool write_headers(weir_call *call, const weir_value *headers, weir_buffer *out)
{
    if (!headers || headers->kind == WEIR_NULL)
        return true;
    if (headers->kind != WEIR_MAP)
        return weir_fail(call->err, WEIR_EDATA, "the option headers must be a map, not %s",
                         weir_kind_name(headers->kind));
    WEIR_EACH (header, headers->map) {
        const weir_value *value = &header->value;
        if (weir_text_take_prefix(&(weir_text){header->name.data, header->name.size}, WEIR_HEADER_PREFIX))
            return weir_fail(call->err, WEIR_EDATA,
                             "the header %.*s is refused: names that begin with " WEIR_HEADER_PREFIX " are Weir's own",
                             WEIR_SHOW(header->name));
        weir_text content = value->kind == WEIR_NULL    ? WEIR_NO_TEXT
                            : value->kind == WEIR_BYTES ? value->text
                                                        : weir_value_spelling(value, &call->arena);
        out->failed |= !content.data && value->kind != WEIR_NULL;
        weir_put_header(out, header->name, content);
    }
    return true;
}

static bool compose(weir_call *call, draft *out)
{
    weir_value *payload = &call->arguments[1];
    weir_value *options = &call->arguments[2];
    const weir_source_plan *plan = &call->configuration->source;
    const weir_route *route = weir_routes_find(&plan->routes, out->message.topic);
    int64_t partition = RD_KAFKA_PARTITION_UA;
    bool envelope = !weir_publish_has_format(call, false);
    if (payload->kind == WEIR_NULL)
        return weir_fail(call->err, WEIR_EDATA, "the payload may not be null");
    if (!weir_topic_check_name(out->message.topic, call->err) ||
        !weir_options_check(
            options,
            (const char *const[]){"key", "partition", "headers", "envelope", WEIR_PUBLISH_FORMAT_OPTIONS, NULL},
            call->err) ||
        !weir_option_integer(options, "partition", 0, WEIR_MAX_PARTITIONS - 1, &partition, call->err) ||
        !weir_option_boolean(options, "envelope", &envelope, call->err))
        return false;
    if (route && (!hide_properties(call, route, payload) || !hide_properties(call, route, options)))
        return weir_fail_memory(call->err);
    const weir_value *key = weir_option(options, "key");
    weir_value key_value = key ? *key : (weir_value){0};
    weir_member wrapped = {WEIR_TEXT("payload"), *payload};
    weir_value value = envelope ? weir_map_of(&wrapped, 1) : *payload;
    weir_text topic = out->message.topic;
    if ((key_value.kind != WEIR_NULL &&
         !weir_publish_write(call, topic, true, &key_value, &out->key, &out->key_claim)) ||
        !weir_publish_write(call, topic, false, &value, &out->value, &out->value_claim))
        return false;
    if (!write_headers(call, weir_option(options, "headers"), &out->headers) ||
        !weir_buffer_check(&out->key, call->err) || !weir_buffer_check(&out->value, call->err) ||
        !weir_buffer_check(&out->headers, call->err))
        return false;
    out->message = (weir_message){out->message.topic,
                                  (int32_t)partition,
                                  !key && !weir_publish_has_format(call, true),
                                  {out->key.data, out->key.size},
                                  weir_buffer_text(&out->value),
                                  weir_buffer_text(&out->headers),
                                  {weir_buffer_text(&out->key_claim), weir_buffer_text(&out->value_claim)}};
    size_t size = out->key.size + out->value.size + out->headers.size + RECORD_OVERHEAD;
    return (int64_t)size <= plan->max_record_size ||
           weir_fail(call->err, WEIR_EDATA,
                     "the record would have %zu bytes, which is above kafka.max.request.size (%zu)", size,
                     (size_t)plan->max_record_size);
}

typedef struct {
    _Atomic int32_t count;
    _Atomic int64_t quiet_until; /* the broker could not say, and is not asked again before this */
} known_partitions;

static known_partitions *partitions_of(weir_configuration *configuration, weir_text topic,
                                       known_partitions *unremembered)
{
    WEIR_LOCKED(&configuration->lock);
    known_partitions *known = weir_map_get(&configuration->partitions, topic);
    if (known || configuration->partitions.count >= MAX_REMEMBERED_TOPICS)
        return known ? known : unremembered;
    known = WEIR_NEW(&configuration->partitions_arena, known_partitions, 1);
    return known && weir_map_put(&configuration->partitions, &configuration->partitions_arena, topic, known)
               ? known
               : unremembered;
}

/* If the broker cannot say, the message is accepted: an outage must not fail a commit. */
static bool check_partition(weir_call *call, const weir_message *message)
{
    if (message->partition <= 0)
        return true;
    known_partitions unremembered = {0};
    known_partitions *known = partitions_of(call->configuration, message->topic, &unremembered);
    if (message->partition < known->count || weir_now() < known->quiet_until)
        return true;
    weir_topic_facts facts = {0};
    weir_client *courier = weir_configuration_borrow_courier(call->configuration, call->err);
    if (courier) {
        weir_admin_describe(courier, message->topic.data,
                            (weir_patience){LOOKUP_PATIENCE_MS, &call->database->stopping}, &facts, call->err);
        weir_configuration_return_courier(call->configuration);
    }
    known->count = facts.partitions;
    if (facts.partitions == 0)
        known->quiet_until = weir_now() + LOOKUP_REST_MS;
    return facts.partitions == 0 || message->partition < facts.partitions ||
           weir_fail(call->err, WEIR_EDATA, "the topic %s has no partition %d: its last is %d", message->topic.data,
                     message->partition, facts.partitions - 1);
}

static bool enqueue(weir_call *call, draft *out)
{
    return weir_transaction_publish(call->transaction, &out->message, call->err);
}

/* A topic that is known to exist is not asked about again, since that would double the time of each call. */
static bool provide_topic(weir_call *call, weir_client *courier, weir_text topic, weir_patience patience)
{
    known_partitions unremembered = {0};
    known_partitions *known = partitions_of(call->configuration, topic, &unremembered);
    weir_topic_facts facts;
    if (known->count > 0)
        return true;
    if (!weir_admin_provide(courier, topic.data, &call->configuration->source.delivery.recipe, patience, &facts,
                            call->err))
        return false;
    known->count = facts.partitions;
    return true;
}

static bool stamp(weir_call *call, weir_text claim, weir_buffer *frame, weir_patience patience)
{
    const weir_configuration *configuration = call->configuration;
    return claim.size == 0 || weir_registrar_stamp(configuration->registrar, &configuration->source.delivery.formats,
                                                   claim, patience, frame->data, call->err);
}

static bool send_at_once(weir_call *call, draft *out)
{
    static _Atomic int64_t calls;
    weir_message *message = &out->message;
    if (message->default_key) {
        weir_put_default_key(&out->key, (weir_record_id){weir_wall_micros(), 0, calls++});
        message->key = weir_buffer_text(&out->key);
    }
    weir_client *courier = weir_buffer_check(&out->key, call->err)
                               ? weir_configuration_borrow_courier(call->configuration, call->err)
                               : NULL;
    if (!courier)
        return false;
    weir_patience patience = {WEIR_COURIER_TIMEOUT_MS + 1000, &call->database->stopping};
    weir_delivered landed;
    bool ok = stamp(call, message->claims.key, &out->key, patience) &&
              stamp(call, message->claims.value, &out->value, patience) &&
              provide_topic(call, courier, message->topic, patience);
    if (ok) {
        weir_parcel parcel = {message->topic.data,    message->partition, message->key, message->value, 0,
                              rd_kafka_headers_new(0)};
        weir_receipt *receipt = weir_receipt_new();
        weir_headers_add_all(parcel.headers, message->headers);
        weir_courier_send(courier, &parcel, receipt);
        ok = weir_courier_await(courier, receipt, patience, &landed, call->err);
    }
    weir_configuration_return_courier(call->configuration);
    if (!ok)
        return weir_fail_in(call->err, "cannot publish to %s", message->topic.data);
    weir_member facts[] = {{WEIR_TEXT("offset"), weir_integer(landed.offset)},
                           {WEIR_TEXT("timestamp"), weir_integer(landed.timestamp)},
                           {WEIR_TEXT("keySize"), weir_integer(message->key.data ? (int64_t)message->key.size : -1)},
                           {WEIR_TEXT("valueSize"), weir_integer((int64_t)message->value.size)},
                           {WEIR_TEXT("partition"), weir_integer(landed.partition)}};
    weir_yield(call, weir_map_of(facts, WEIR_COUNT(facts)));
    return true;
}

static bool publish_by(weir_call *call, bool (*send)(weir_call *call, draft *out))
{
    draft out = {.message.topic = weir_arena_copy(&call->arena, weir_text_trim(weir_as_text(&call->arguments[0])))};
    if (!out.message.topic.data)
        return weir_fail_memory(call->err);
    /* Queries written for the Streams plugin pass no topic to mean that there is nothing to send. */
    bool ok =
        out.message.topic.size == 0 || (compose(call, &out) && check_partition(call, &out.message) && send(call, &out));
    weir_buffer_free(&out.key);
    weir_buffer_free(&out.value);
    weir_buffer_free(&out.headers);
    weir_buffer_free(&out.key_claim);
    weir_buffer_free(&out.value_claim);
    return ok;
}

static bool publish(weir_call *call)
{
    return publish_by(call, enqueue);
}

static bool publish_sync(weir_call *call)
{
    return publish_by(call, send_at_once);
}

const weir_procedure weir_publish_procedures[] = {
    {"streams.publish", "topic:STRING payload:ANY config:MAP?", "",
     "Sends the payload to a Kafka topic, once, if this transaction commits.", WEIR_GATED | WEIR_NEEDS_TRANSACTION,
     publish},
    {"streams.publish.sync", "topic:STRING payload:ANY config:MAP?", "value:MAP",
     "Sends the payload to a Kafka topic at once, and waits for the broker.", WEIR_GATED, publish_sync},
    {0},
};
