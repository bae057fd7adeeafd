/* Finds the document and its key in the records of other stores' connectors. */
#include "core/base64.h"
#include "core/json.h"
#include "sink/document/outline.h"

typedef struct {
    weir_value key, value; /* a null value deletes */
    bool ignored;
    weir_arena *arena;
    weir_error *err;
} parcel;

bool weir_document_unquote(weir_value *value, weir_arena *arena, weir_error *err)
{
    if (value->kind != WEIR_STRING && value->kind != WEIR_BYTES)
        return true;
    if (!weir_json_read(value->text, arena, value, err))
        return weir_fail_in(err, "the document");
    return value->kind != WEIR_NULL || weir_fail(err, WEIR_EDATA, "a document must be an object, not null");
}

/* What Kafka Connect's JsonConverter writes with schemas.enable=true. */
static weir_value payload_of(const weir_value *value)
{
    weir_members members = weir_as_members(value);
    bool wrapped = members.count == 2 && weir_members_find(members, WEIR_TEXT("payload")) &&
                   weir_field(weir_field(value, "schema"), "type")->kind == WEIR_STRING;
    return wrapped ? *weir_field(value, "payload") : *value;
}

static bool take_content(parcel *record, const char *name)
{
    record->value = *weir_field(&record->value, name);
    return record->value.kind != WEIR_NULL || weir_fail(record->err, WEIR_EDATA, "the event has no \"%s\"", name);
}

static bool is_among(const weir_value *word, const char *const *words)
{
    return weir_text_choice(weir_as_text(word), words) >= 0;
}

static bool open_couchbase(parcel *record)
{
    const weir_value *event = weir_field(&record->value, "event");
    record->key = *weir_field(&record->value, "key");
    if (is_among(event, (const char *const[]){"deletion", "expiration", NULL})) {
        record->value = (weir_value){0};
        return true;
    }
    if (!weir_text_is(weir_as_text(event), "mutation"))
        return weir_fail(record->err, WEIR_EDATA, "a Couchbase \"event\" must be mutation, deletion or expiration");
    return take_content(record, "content") &&
           (record->value.kind != WEIR_STRING ||
            weir_base64_decode(record->value.text, record->arena, &record->value.text, record->err));
}

static bool open_debezium(parcel *record)
{
    const weir_value *operation = weir_field(&record->value, "op");
    if (is_among(operation, (const char *const[]){"c", "r", "u", NULL}))
        return take_content(record, "after");
    record->value = (weir_value){0};
    return weir_text_is(weir_as_text(operation), "d") ||
           weir_fail(record->err, WEIR_EDATA, "a Debezium \"op\" must be c, r, u or d");
}

static bool open_mongodb(parcel *record)
{
    const weir_value *operation = weir_field(&record->value, "operationType");
    record->key = *weir_field(weir_field(&record->value, "documentKey"), "_id");
    if (weir_text_is(weir_as_text(operation), "delete")) {
        record->value = (weir_value){0};
        return true;
    }
    if (!is_among(operation, (const char *const[]){"insert", "replace", "update", NULL}))
        return weir_fail(record->err, WEIR_EDATA,
                         "a MongoDB \"operationType\" must be insert, replace, update or delete");
    /* An update's document is looked up afterwards, and is null if it has gone by then. Its delete follows. */
    const weir_value *document = weir_members_find(record->value.map, WEIR_TEXT("fullDocument"));
    record->ignored = document && document->kind == WEIR_NULL;
    return record->ignored || take_content(record, "fullDocument");
}

/* A key in JSON's quotes or braces is read. Any other stays as it is, since 1e3 and 1000.0 are two keys. */
static bool read_key(parcel *record)
{
    weir_text text = weir_as_text(&record->key);
    weir_value parsed;
    if (text.size == 0 || (text.data[0] != '"' && text.data[0] != '{'))
        return true;
    if (!weir_json_read(text, record->arena, &parsed, record->err))
        return record->err->code == WEIR_EDATA;
    record->key = payload_of(&parsed);
    return true;
}

bool weir_document_read_record(const weir_descriptor *descriptor, const weir_sink_record *record, weir_text topic,
                               weir_arena *arena, weir_work *work, weir_error *err)
{
    static bool (*const openers[])(parcel *) = {[WEIR_COUCHBASE_EVENT] = open_couchbase,
                                                [WEIR_DEBEZIUM_EVENT] = open_debezium,
                                                [WEIR_MONGODB_EVENT] = open_mongodb};
    parcel opened = {.key = record->key, .arena = arena, .err = err};
    if (!read_key(&opened))
        return false;
    if (!record->tombstone) {
        opened.value = openers[descriptor->envelope] ? payload_of(&record->value) : record->value;
        if (opened.value.kind == WEIR_NULL)
            return weir_fail(err, WEIR_EDATA, "a document must be an object, not null");
        if (openers[descriptor->envelope] &&
            !(weir_document_unquote(&opened.value, arena, err) && openers[descriptor->envelope](&opened)))
            return false;
    }
    weir_text key = WEIR_NO_TEXT;
    if (opened.key.kind != WEIR_NULL && !(key = weir_document_key_text(&opened.key, arena)).data)
        return weir_fail_memory(err);
    return opened.ignored || (weir_document_unquote(&opened.value, arena, err) &&
                              weir_document_outline(descriptor, &opened.value, key, topic, arena, work, err));
}
