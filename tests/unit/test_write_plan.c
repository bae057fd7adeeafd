#include "tests/unit/fake_store.h"
#include "tests/unit/unit.h"

static const weir_strategy_spec cud = {.kind = WEIR_CUD};

#define NODE(op, ids, properties)                                                                                      \
    "{'type':'node','op':'" op "','labels':['A'],'ids':" ids ",'properties':" properties "}"
#define LINK(op, from, to, rest)                                                                                       \
    "{'type':'relationship','op':'" op "','rel_type':'R','from':{'labels':['A'],'ids':{'k':" from                      \
    "}},'to':{'labels':['A'],'ids':{'k':" to "}}" rest "}"

TEST(repeated_merges_are_one_look_up_and_one_write)
{
    fake.unique = "k";
    ASSERT_WRITES(cud,
                  "[" NODE("merge", "{'k':1}", "{'a':1,'b':1}") "," NODE("merge", "{'k':2}", "{}") "," NODE(
                      "update", "{'k':1.0}", "{'a':2,'b':null}") "]",
                  "create unchecked :A {k: 1, a: 2, b: null}; create unchecked :A {k: 2}");
    ck_assert_int_eq(fake.calls[WEIR_GRAPH_FIND], 1);
    ck_assert_int_eq(fake.calls[WEIR_GRAPH_INSPECT], 0);
}

TEST(a_unique_property_is_set_at_its_own_place_in_the_batch)
{
    fake = (fake_store){.entities = "[[['A'],{'k':1,'u':1}],[['A'],{'k':2,'u':2}]]", .unique = "u"};
    ASSERT_WRITES(cud,
                  "[" NODE("update", "{'k':1}", "{'u':3}") "," NODE("update", "{'k':2}", "{'u':1}") "," NODE(
                      "update", "{'k':1}", "{'u':2}") "," NODE("update", "{'k':2}", "{'u':1,'a':0}") "]",
                  "edit 0 {u: 3}; edit 1 {u: 1, a: 0}; edit 0 {u: 2}");
}

TEST(a_changed_key_is_found_by_its_new_value_only)
{
    fake.entities = "[[['A'],{'k':1}]]";
    ASSERT_WRITES(cud,
                  "[" NODE("update", "{'k':1}", "{'k':2}") "," NODE("update", "{'k':1}", "{'a':1}") "," NODE(
                      "update", "{'k':2}", "{'b':1}") "]",
                  "edit 0 {k: 2, b: 1}");
    ck_assert_uint_eq(fake.outcome.unmatched, 1);
}

TEST(a_look_up_by_other_keys_sees_earlier_writes)
{
    fake.entities = "[[['A'],{'k':1,'x':5}],[['A'],{'k':2,'x':6}]]";
    ASSERT_WRITES(cud,
                  "[" NODE("update", "{'k':1}", "{'y':1}") "," NODE("update", "{'k':2}", "{'y':1}") "," NODE(
                      "delete", "{'x':5,'y':1}", "null") "]",
                  "edit 0 {y: 1}; edit 1 {y: 1}; detach 0");
}

TEST(a_key_that_was_taken_when_the_batch_began_is_checked_again)
{
    fake = (fake_store){.entities = "[[['A'],{'k':1}]]", .unique = "k"};
    ASSERT_WRITES(cud, "[" NODE("delete", "{'k':1}", "null") "," NODE("merge", "{'k':1}", "{}") "]",
                  "detach 0; create :A {k: 1}");
}

TEST(a_merge_finds_what_a_create_has_made)
{
    fake.unique = "k";
    ASSERT_WRITES(cud, "[" NODE("create", "null", "{'k':1}") "," NODE("merge", "{'k':1}", "{'a':1}") "]",
                  "create :A {k: 1, a: 1}");
}

TEST(relationships_are_read_once_and_followed)
{
    fake.entities = "[[['A'],{'k':1}],[['A'],{'k':2}],[['R'],{'n':1},0,1],[['R'],{'n':2},0,1],[['S'],{},0,1]]";
    ASSERT_WRITES(cud,
                  "[" LINK("delete", "1", "2", ",'ids':{'n':1}") "," LINK("merge", "1", "2", ",'ids':{'n':1}") "," LINK(
                      "update", "1", "2", ",'properties':{'a':1}") "," LINK("update", "2", "1",
                                                                            "") "," LINK("create", "1", "3", "") "]",
                  "delete 2; relate 0-R->1 {n: 1, a: 1}; edit 3 {a: 1}");
    ck_assert_int_eq(fake.calls[WEIR_GRAPH_FIND_BETWEEN], 1);
    ck_assert_uint_eq(fake.outcome.unmatched, 2);
}

TEST(relationships_of_a_rekeyed_node_are_read_when_needed)
{
    fake.entities = "[[['A'],{'k':1}],[['A'],{'k':2}],[['R'],{},0,1]]";
    ASSERT_WRITES(cud, "[" NODE("update", "{'k':1}", "{'k':3}") "," LINK("delete", "3", "2", "") "]",
                  "edit 0 {k: 3}; delete 2");
}

TEST(internal_ids_outrank_labels_and_belong_to_one_database)
{
    fake.entities = "[[['B'],{}],[['B'],{}]]";
    ASSERT_WRITES(
        cud,
        "[" NODE("merge", "{'_id':0}", "{'a':1}") "," NODE("merge", "{'_elementId':'4:db:1'}", "{'a':2}") "," NODE(
            "merge", "{'_elementId':'4:other:1'}", "{'a':3}") "," NODE("merge", "{'_elementId':'4:1'}",
                                                                       "{'a':4}") "," NODE("merge", "{'_id':-1}",
                                                                                           "{'a':5}") "]",
        "edit 0 {a: 1}; edit 1 {a: 2}");
    ck_assert_uint_eq(fake.outcome.unmatched, 3);
}

TEST(a_failure_names_its_record_and_rolls_back)
{
    fake = (fake_store){.failure = "Neo.ClientError.Schema.ConstraintValidationFailed", .failing_item = 1};
    ASSERT_REFUSED(cud, "[" NODE("create", "null", "{}") "," NODE("create", "null", "{}") "]", "refused");
    ck_assert_int_eq(fake.outcome.suspect, 1);
    ck_assert_int_eq(fake.calls[WEIR_GRAPH_COMMIT], 0);
    ck_assert_int_gt(fake.calls[WEIR_GRAPH_ROLLBACK], 0);
    fake.failure = "Weir.Concurrent";
    fake_apply(cud, "[" NODE("create", "null", "{}") "]");
    ck_assert_int_eq(unit_err.code, WEIR_ERETRY);
}

TEST(bad_cud_records_say_what_is_wrong)
{
    ASSERT_REFUSED(cud, "[7]", "must be a map, not an integer");
    ASSERT_REFUSED(cud, "[" NODE("upsert", "{'k':1}", "{}") "]", "\"op\" must be");
    ASSERT_REFUSED(cud, "[" NODE("update", "{}", "{}") "]", "\"ids\" is missing or empty");
    ASSERT_REFUSED(cud, "[" NODE("merge", "{'k':null}", "{}") "]", "the key \"k\" is null");
    ASSERT_REFUSED(cud, "[" NODE("merge", "{'k':1}", "{'a':{}}") "]", "property \"a\": Neo4j cannot store a map");
    ASSERT_REFUSED(cud, "[" NODE("merge", "{'k':1}", "{'':1}") "]", "not empty");
    ASSERT_REFUSED(cud, "[" NODE("update", "{'_id':'1'}", "{}") "]", "must be an integer");
    ASSERT_REFUSED(cud, "[" LINK("merge", "1", "2", ",'ids':{'_id':1}") "]", "cannot be merged by an internal id");
    ASSERT_REFUSED(cud, "[" LINK("merge", "1", "null", "") "]", "\"to\": the key");
}

TEST(the_connectors_cud_is_stricter_and_does_not_detach)
{
    weir_strategy_spec strict = {.kind = WEIR_CUD, .habits = WEIR_CONNECTOR_HABITS};
    const char *odd = "[{'type':'NODE','op':'Create','properties':{},'colour':1,'detach':null}]";
    fake.entities = "[[['A'],{'k':1}]]";
    ASSERT_WRITES(cud, odd, "create {}");
    ASSERT_REFUSED(strict, odd, "unknown member \"colour\"");
    ASSERT_WRITES(cud, "[['tombstone',1]]", "");
    ASSERT_REFUSED(strict, "[['tombstone',1]]", "tombstone");
    ASSERT_WRITES(strict, "[" NODE("delete", "{'k':1}", "null") "]", "delete 0");
}
