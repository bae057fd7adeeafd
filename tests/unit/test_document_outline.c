#include "sink/document/outline.h"
#include "tests/unit/fake_store.h"
#include "tests/unit/unit.h"

static weir_descriptor descriptor;

static bool describe(const char *json)
{
    weir_value value = fake_json(json);
    return weir_descriptor_read(&value, &unit_arena, &descriptor, &unit_err);
}

/* The key, then "-" for a tombstone or the root's fields; or the error. */
static const char *opened(const char *key, const char *value)
{
    weir_sink_record record = {.key = weir_string(weir_text_of(key)), .tombstone = !value};
    weir_work work = {0};
    if (value)
        record.value = fake_json(value);
    if (!weir_document_read_record(&descriptor, &record, WEIR_TEXT("t"), &unit_arena, &work, &unit_err))
        return unit_err.message;
    if (!work.document)
        return "ignored";
    weir_buffer_clear(&unit_out);
    weir_put_printf(&unit_out, "%.*s%s", WEIR_ALL(work.document->key), work.document->root ? "" : " -");
    for (size_t i = 0; work.document->root && i < work.document->root->fields.count; i++)
        weir_put_printf(&unit_out, " %.*s", WEIR_ALL(work.document->root->fields.items[i].name));
    return unit_string(weir_buffer_text(&unit_out));
}

#define ASSERT_OPENS(key, value, expected) ck_assert_str_eq(opened(key, value), expected)
#define ASSERT_BAD(key, value, fragment) ck_assert_ptr_nonnull(strstr(opened(key, value), fragment))

TEST(a_descriptors_mistakes_are_named)
{
    ASSERT_FAILS(describe("[]"), WEIR_EDATA, "must be an object");
    ASSERT_FAILS(describe("{'types': {'a': {'keys': ['id']}}}"), WEIR_EDATA, "type \"a\": there is no \"keys\"");
    ASSERT_FAILS(describe("{'types': {'a': {'key': [1]}}}"), WEIR_EDATA, "each field of a key");
    ASSERT_FAILS(describe("{'types': {'a': {'key': '_weirKey'}}}"), WEIR_EDATA, "not begin with _weir");
    ASSERT_FAILS(describe("{'types': {'a': {'label': ''}}}"), WEIR_EDATA, "\"label\" must be a name");
    ASSERT_FAILS(describe("{'root': 'b'}"), WEIR_EDATA, "\"b\" is not among");
    ASSERT_FAILS(describe("{'paths': {'x': 'b'}}"), WEIR_EDATA, "path \"x\"");
    ASSERT_FAILS(describe("{'relationships': {'x': 1}}"), WEIR_EDATA, "a relationship's type");
    ASSERT_FAILS(describe("{'depth': 33}"), WEIR_EDATA, "from 0 to 32");
    ASSERT_FAILS(describe("{'envelope': 'avro'}"), WEIR_EDATA, "none, couchbase");
}

TEST(case_changes_beyond_ascii)
{
    ASSERT_TEXT(weir_change_case(WEIR_TEXT("aZ_é÷ßωёя9\xff"), true, &unit_arena), "AZ_É÷ßΩЁЯ9\xff");
    ASSERT_TEXT(weir_change_case(WEIR_TEXT("AZ_É×ΩЁЯ"), false, &unit_arena), "az_é×ωёя");
}

TEST(a_key_is_the_same_however_it_is_quoted)
{
    ASSERT_OK(describe("{}"));
    ASSERT_OPENS("7", "{'b': 1, 'a': 2}", "7 a b");
    ASSERT_OPENS("\"7\"", NULL, "7 -");
    ASSERT_OPENS("{\"id\": 7}", NULL, "7 -");
    ASSERT_OPENS("{\"schema\": {\"type\": \"struct\"}, \"payload\": {\"id\": 7}}", NULL, "7 -");
    ASSERT_OPENS("1e3", NULL, "1e3 -");
    ASSERT_OPENS("{not json", NULL, "{not json -");
    ASSERT_BAD(NULL, "{}", "has no key");
    ASSERT_BAD(NULL, NULL, "needs a key");
    ASSERT_BAD("7", "null", "not null");
    ASSERT_BAD("7", "'null'", "not null");
}

TEST(a_root_of_another_type_is_refused)
{
    ASSERT_OK(describe("{'typeField': 't', 'root': 'a', 'types': {'a': {'key': 'id'}, 'b': {'key': 'id'}}}"));
    ASSERT_OPENS("k", "{'id': 1}", "k id");
    ASSERT_BAD("k", "{'t': 'b', 'id': 1}", "the descriptor's root");
    ASSERT_BAD("k", "{'id': null}", "identifies nothing");
}

TEST(couchbase_events)
{
    ASSERT_OK(describe("{'envelope': 'Couchbase'}"));
    ASSERT_OPENS(NULL, "{'event': 'mutation', 'key': 'k', 'content': 'eyJhIjoxfQ=='}", "k a");
    ASSERT_OPENS(NULL, "{'event': 'mutation', 'key': 'k', 'content': {'b': 1}}", "k b");
    ASSERT_OPENS(NULL, "{'event': 'expiration', 'key': 'k'}", "k -");
    ASSERT_BAD("k", "{'event': 'mutation', 'key': 'k'}", "no \"content\"");
    ASSERT_BAD("k", "{'a': 1}", "must be mutation");
}

TEST(debezium_events)
{
    ASSERT_OK(describe("{'envelope': 'debezium'}"));
    ASSERT_OPENS("{\"id\":1}", "{'schema': {'type': 'struct'}, 'payload': {'op': 'r', 'after': {'a': 1}}}", "1 a");
    ASSERT_OPENS("{\"id\":1}", "{'op': 'd', 'before': {'id': 1}, 'after': null}", "1 -");
    ASSERT_BAD("1", "{'op': 'u', 'after': null}", "no \"after\"");
    ASSERT_BAD("1", "{'op': 't'}", "must be c, r, u or d");
}

TEST(mongodb_events)
{
    ASSERT_OK(describe("{'envelope': 'mongodb'}"));
    ASSERT_OPENS("token", "{'operationType': 'insert', 'documentKey': {'_id': 4}, 'fullDocument': {'a': 1}}", "4 a");
    ASSERT_OPENS("token", "{'operationType': 'delete', 'documentKey': {'_id': {'$oid': 'ab'}}}", "ab -");
    ASSERT_OPENS("token", "{'operationType': 'update', 'documentKey': {'_id': 4}, 'fullDocument': null}", "ignored");
    ASSERT_BAD("token", "{'operationType': 'update', 'documentKey': {'_id': 4}}", "no \"fullDocument\"");
}
