#include "tests/unit/fake_store.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static weir_strategy_spec pattern(const char *text)
{
    return (weir_strategy_spec){.kind = WEIR_ANY_PATTERN, .text = weir_text_of(text)};
}

static weir_strategy_spec connectors(const char *text)
{
    return (weir_strategy_spec){.kind = WEIR_ANY_PATTERN, .text = weir_text_of(text), .habits = WEIR_CONNECTOR_HABITS};
}

TEST(every_spelling_of_a_relationship_means_the_same)
{
    static const char *const spellings[] = {"(:U{!u})-[:B{p}]->(:P{!s})",
                                            "(U{!u})-[:B{p}]->(P{!s})",
                                            "U{!u} B{p} P{!s}",
                                            "(:P{!s})<-[:B{+p}]-(:U{!u})",
                                            "(:U{!u})-[:B{p}]-(:P{!s})",
                                            " ( : U { ! u } ) - [ : `B` { p : p } ] - >\r\n( : P { !s } ) ",
                                            "(:U{!u})\u2014[:B{-x}]\u2013\u27E9(:P{!s})"};
    for (size_t i = 0; i < WEIR_COUNT(spellings); i++)
        ASSERT_WRITES(pattern(spellings[i]), "[{'u':1,'s':2,'p':3,'x':4}]",
                      "create :U {u: 1}; create :P {s: 2}; relate -1-B->-2 {p: 3}");
}

TEST(a_node_takes_the_fields_that_its_items_select)
{
    const char *record = "[{'id':1,'port':{'code':'A','at':{'x':2}},'portFee':3,'none':{}}]";
    ASSERT_WRITES(pattern("N{!id}"), record, "create :N {port.code: 'A', port.at.x: 2, portFee: 3, id: 1}");
    ASSERT_WRITES(pattern("N{!id,-port}"), record, "create :N {portFee: 3, id: 1}");
    ASSERT_WRITES(pattern("N:M{!id,p:port,absent}"), record, "create :N :M {p.code: 'A', p.at.x: 2, id: 1}");
    ASSERT_WRITES(pattern("N{!id:port.code,*,-port}"), record, "create :N {portFee: 3, id: 'A'}");
}

TEST(paths_reach_the_key_the_headers_and_the_timestamp)
{
    ASSERT_WRITES(pattern("N{!id:__key,h:__header.via,t:__timestamp}"), "[['record',5,{'a':1},{'via':'x'}]]",
                  "create :N {h: 'x', t: ZonedDateTime'2023-11-14T22:13:20.123Z', id: 5}");
    ASSERT_WRITES(connectors("N{!id}"), "[['record',{'id':5},{},{}]]", "create :N {id: 5}");
    ASSERT_REFUSED(pattern("N{!id}"), "[['record',{'id':5},{},{}]]", "value lacks the field \"id\"");
}

TEST(ends_keep_their_properties_unless_told_otherwise)
{
    weir_strategy_spec spec = pattern("A{!a,n} R B{!b}");
    fake.entities = "[[['A'],{'a':1}],[['B'],{'b':2}],[['R'],{},0,1],[['R'],{},0,1]]";
    const char *record = "[{'a':1,'b':2,'n':3,'w':4}]";
    ASSERT_WRITES(spec, record, "edit 0 {n: 3}; replace 2 {w: 4}; replace 3 {w: 4}");
    spec.habits = WEIR_CONNECTOR_HABITS;
    spec.replace_end_properties = spec.merge_relationship_properties = true;
    ASSERT_WRITES(spec, record, "replace 0 {n: 3, a: 1}; replace 1 {b: 2}; edit 2 {w: 4}");
}

TEST(a_tombstone_deletes_by_the_records_key)
{
    fake.entities = "[[['A'],{'a':1}],[['B'],{'b':2}],[['R'],{},0,1]]";
    ASSERT_WRITES(pattern("A{!a}"), "[['tombstone',{'a':1}]]", "detach 0");
    ASSERT_WRITES(pattern("A{!a} R B{!b}"), "[['tombstone',{'a':1,'b':2}]]", "delete 2");
    ASSERT_REFUSED(pattern("A{!a}"), "[['tombstone',1]]", "key lacks the field \"a\"");
}

TEST(malformed_patterns_say_where)
{
    ASSERT_REFUSED(pattern("A{a}"), "[]", "needs a key");
    ASSERT_REFUSED(pattern("A{!a"), "[]", "expected \",\" or \"}\" at the end");
    ASSERT_REFUSED(pattern("A{!a,!a}"), "[]", "named twice");
    ASSERT_REFUSED(pattern("A{!a,b,-c}"), "[]", "exclusions");
    ASSERT_REFUSED(pattern("(A{!a})<-[:R]->(B{!b})"), "[]", "one direction");
    ASSERT_REFUSED(pattern("A{!a} R B{!b} more"), "[]", "expected the end before \"more\"");
    ASSERT_REFUSED(connectors("A{!a,*} R B{!b}"), "[]", "end cannot have");
}

TEST(dotted_names_cannot_exhaust_memory)
{
    weir_put_printf(&unit_out, "[{'id':1,'%0100000d':{'a':0", 0);
    for (int i = 0; i < 200; i++)
        weir_put_printf(&unit_out, ",'a%d':0", i);
    weir_put(&unit_out, "}}]", 4);
    const char *record = unit_string(weir_buffer_text(&unit_out));
    ck_assert_ptr_nonnull(strstr(fake_apply(pattern("N{!id}"), record), "more than 16 MiB"));
}

TEST(damaged_patterns_are_parsed_or_refused)
{
    static const char likely[] = "(){}[]<>:,!*+-` a.";
    size_t parsed = 0;
    for (int i = 0; i < 3000; i++) {
        char text[] = "(:U:`V`{!u: __key.u, n})<-[:B{*, -x}]-(P{!s})";
        for (size_t damage = random_below(3); damage > 0; damage--)
            text[random_below(sizeof text - 1)] = likely[random_below(sizeof likely)];
        weir_strategy_spec spec = pattern(text);
        const weir_strategy *strategy = weir_strategy_new(&spec, &unit_arena, &unit_err);
        ck_assert(strategy || unit_err.code == WEIR_EDATA);
        parsed += strategy != NULL;
    }
    ck_assert(parsed > 1000 && parsed < 2500);
}
