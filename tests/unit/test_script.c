#include "tests/unit/fake_store.h"
#include "tests/unit/unit.h"

static weir_strategy_spec template(const char *text)
{
    return (weir_strategy_spec){.kind = WEIR_TEMPLATE, .text = weir_text_of(text)};
}

static bool runs_as_cypher(const char *text, const char *records)
{
    return strncmp(fake_apply(template(text), records), "UNWIND", 6) == 0;
}

TEST(a_template_that_copies_fields_needs_no_query)
{
    fake.entities = "[[['P'],{'url':'/'}]]";
    ASSERT_WRITES(template("merge (u:U {id: event.user.id}) ON CREATE SET u.new = true ON MATCH SET u.new = null\r\n"
                           "SET u.a = event.a.b, u.`b c` = 'x y', u:V MATCH (p:P {url: __value.url})"
                           "CREATE (p)<-[r:SAW {n: 10}]-(u) SET r += event.user;"),
                  "[{'user':{'id':1},'url':'/'},{'user':{'id':1},'url':'/none','a':{'b':2}}]",
                  "create :U :V {id: 1, new: null, a: 2, b c: 'x y'}; relate -1-SAW->0 {n: 10, id: 1}");
    ck_assert_int_eq(fake.calls[WEIR_GRAPH_RUN], 0);
    ck_assert_uint_eq(fake.outcome.unmatched, 1);
}

TEST(each_match_gives_a_row)
{
    fake.entities = "[[['A'],{'k':1}],[['A'],{'k':1}]]";
    ASSERT_WRITES(
        template("MATCH (a:A {k: event}) MERGE (b:B {k: event}) ON MATCH SET b.again = true MERGE (a)-[:R]->(b)"),
        "[1]", "create :B {k: 1, again: true}; relate 0-R->-1 {}; relate 1-R->-1 {}");
}

TEST(any_other_template_is_left_to_cypher)
{
    static const char *const texts[] = {"CREATE (n {a: event.a + 1})",
                                        "CREATE (n {a: 1.5})",
                                        "CREATE (n {a: 010})",
                                        "CREATE (n {a: 1e3})",
                                        "CREATE (n {a: 'it\\'s'})",
                                        "CREATE (n {a: 'open})",
                                        "CREATE (n {a: date()})",
                                        "CREATE (n {a: 1, a: 2})",
                                        "CREATE (n {a: Event.a})",
                                        "CREATE (n) SET n.a = n.b",
                                        "CREATE (n) SET n.a = event.a IS NULL",
                                        "CREATE (n) // c",
                                        "CREATE (n:A)-[:R]->(m:A)",
                                        "CREATE (n:\xC3\x85)",
                                        "MERGE (n:A)",
                                        "MATCH (n:A|B {a: 1}) SET n.a = 2",
                                        "MATCH (n {a: 1}) WHERE n.b SET n.a = 2",
                                        "MATCH (n {a: 1}), (n:A) SET n.a = 2",
                                        "CREATE (event {a: 1})",
                                        "MERGE (n {a: 1}) MERGE (n)-[:R]-(n)",
                                        "MATCH (n {a: 1}), (n)-[r:R]->(n) SET r.a = 1",
                                        "CREATE (n) RETURN n"};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        ck_assert_msg(runs_as_cypher(texts[i], "[{'a':1}]"), "%s was taken", texts[i]);
}

TEST(a_doubtful_record_takes_its_batch_to_cypher)
{
    const char *text = "MERGE (n:A {k: event.k}) SET n.v = event.v.w, n += event.more";
    ck_assert(!runs_as_cypher(text, "[{'k':1,'more':{}}]"));
    ck_assert(runs_as_cypher(text, "[{'k':1,'more':{}},{'more':{}}]"));
    ck_assert(runs_as_cypher(text, "[{'k':1}]"));
    ck_assert(runs_as_cypher(text, "[{'k':1,'more':{},'v':7}]"));
    ck_assert(runs_as_cypher(text, "[{'k':1,'more':{'a':[1,'b']}}]"));
}
