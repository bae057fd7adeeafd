#include "tests/unit/fake_store.h"
#include "tests/unit/unit.h"

static const weir_strategy_spec schema = {.kind = WEIR_CDC_SCHEMA};

#define EVENT(operation, payload, types)                                                                               \
    "{'meta':{'txId':1,'txEventsCount':9,'operation':'" operation "'},'payload':{" payload                             \
    "},'schema':{'properties':{" types "},'constraints':[{'label':'A','properties':['k'],'type':'UNIQUE'}]}}"
#define IMAGE(properties) "{'labels':['A'],'properties':{" properties "}}"
#define NODE(operation, id, before, after) EVENT(operation, "'id':'" id "','before':" before ",'after':" after, "")
#define END(id, key) "{'id':'" id "','labels':['B','A'],'ids':{'k':" key "}}"
#define LINK(operation, id, start, end, before, after)                                                                 \
    EVENT(operation,                                                                                                   \
          "'id':'" id "','type':'relationship','label':'R','start':" start ",'end':" end ",'before':" before           \
          ",'after':" after,                                                                                           \
          "")

TEST(two_nodes_swap_keys)
{
    fake = (fake_store){.entities = "[[['A'],{'k':1}],[['A'],{'k':2}]]", .unique = "k"};
    ASSERT_WRITES(schema,
                  "[" NODE("updated", "8", IMAGE("'k':1"), IMAGE("'k':2")) "," NODE("updated", "9", IMAGE("'k':2"),
                                                                                    IMAGE("'k':1")) "]",
                  "edit 0 {k: null}; edit 1 {k: null}; replace 0 {k: 2}; replace 1 {k: 1}");
}

TEST(a_delete_precedes_the_create_that_reuses_its_key)
{
    fake = (fake_store){.entities = "[[['A'],{'k':1}]]", .unique = "k"};
    ASSERT_WRITES(schema,
                  "[" NODE("created", "9", "null", IMAGE("'k':1")) "," NODE("deleted", "8", IMAGE("'k':1"), "null") "]",
                  "detach 0; create :A {k: 1}");
}

TEST(a_deleted_relationship_names_its_end_by_the_new_key)
{
    fake.entities = "[[['A'],{'k':1}],[['A'],{'k':2}],[['R'],{},0,1]]";
    ASSERT_WRITES(schema,
                  "[" NODE("updated", "8", IMAGE("'k':1"), IMAGE("'k':3")) "," LINK(
                      "deleted", "1", END("8", "3"), END("9", "2"), IMAGE(""), "null") "]",
                  "delete 2; replace 0 {k: 3}");
}

TEST(parallel_relationships_are_told_apart_by_their_before_image)
{
    fake.entities = "[[['A'],{'k':1}],[['R'],{'a':1,'b':1},0,0],[['R'],{'a':1},0,0],[['R'],{'a':1},0,0]]";
#define DELETION(id, properties) LINK("deleted", id, END("8", "1"), END("8", "1"), IMAGE(properties), "null")
    ASSERT_WRITES(schema, "[" DELETION("1", "'a':1") "," DELETION("2", "'a':1") "]", "delete 2; delete 3");
    ASSERT_WRITES(schema, "[" DELETION("1", "'b':1") "]", "delete 1");
    ASSERT_WRITES(schema, "[" DELETION("1", "'b':2") "]", "");
    fake.entities = "[[['A'],{'k':1}],[['R'],{'a':1},0,0]]";
    ASSERT_WRITES(schema, "[" DELETION("1", "'b':2") "]", "delete 1");
    ASSERT_WRITES(schema,
                  "[" LINK("created", "2", END("8", "1"), END("9", "2"), "null", IMAGE("'a':1")) "," LINK(
                      "created", "3", END("8", "1"), END("8", "1"), "null", IMAGE("'a':1")) "]",
                  "create :A {k: 2}; relate 0-R->-1 {a: 1}; relate 0-R->0 {a: 1}");
}

TEST(the_tombstone_of_a_vacated_key_deletes_nothing)
{
    fake.entities = "[[['A'],{'k':1}]]";
#define TOMBSTONE "['tombstone',0," NODE("deleted", "8", IMAGE("'k':1"), "null") "]"
    ASSERT_WRITES(schema, "[" TOMBSTONE "," NODE("updated", "8", IMAGE("'k':1"), IMAGE("'k':2")) "]",
                  "replace 0 {k: 2}");
    ASSERT_WRITES(schema, "[" TOMBSTONE "]", "detach 0");
}

TEST(events_about_one_entity_keep_their_order_whatever_they_claim)
{
    ASSERT_WRITES(schema,
                  "[" NODE("created", "8", "null", IMAGE("'k':1")) "," NODE("deleted", "8", IMAGE("'k':1"), "null") "]",
                  "create :A {k: 1}; detach -1");
}

TEST(the_connector_applies_a_delta_but_creates_in_full)
{
    weir_strategy_spec spec = {.kind = WEIR_CDC_SOURCE_ID, .id_name = WEIR_TEXT("id"), .habits = WEIR_CONNECTOR_HABITS};
    const char *update = "[" NODE("updated", "8", IMAGE("'a':1,'b':1,'c':1"), IMAGE("'a':1,'b':2")) "]";
    ASSERT_WRITES(spec, update, "create :SourceEvent :A {id: '8', a: 1, b: 2}");
    fake.entities = "[[['SourceEvent','A'],{'id':'8'}]]";
    ASSERT_WRITES(spec, update, "edit 0 +:A {c: null, b: 2}");
}

TEST(types_are_restored)
{
    ASSERT_WRITES(schema,
                  "[" EVENT("created", "'id':1,'after':" IMAGE("'k':['2031-04-09'],'f':'NaN'"),
                            "'f':'Double','k':'LocalDate[]'") "]",
                  "create :A {k: LocalDate[]['2031-04-09'], f: Double'NaN'}");
}

TEST(bad_events_say_what_is_wrong)
{
    ASSERT_REFUSED(schema, "[{'hello':1}]", "not a change event");
    ASSERT_REFUSED(schema, "[" NODE("made", "8", "null", "null") "]", "meta.operation");
    ASSERT_REFUSED(schema, "[" NODE("created", "8", "null", "null") "]", "needs a map for \"after\"");
    ASSERT_REFUSED(schema, "[" NODE("created", "8", "null", IMAGE("'a':1")) "]", "the node has no key");
    ASSERT_REFUSED(schema, "[" NODE("deleted", "8", "null", "null") "]", "the node has no key");
    ASSERT_REFUSED(schema, "[" LINK("created", "1", END("8", "null"), END("9", "1"), "null", IMAGE("")) "]", "an end");
    ASSERT_REFUSED(schema, "[" EVENT("created", "'id':1,'after':" IMAGE("'k':'soon'"), "'k':'LocalDate'") "]",
                   "property \"k\"");
}
