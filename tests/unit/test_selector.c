#include "listener/connect/selector.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static bool read_pattern(weir_text pattern, weir_change_selectors *selectors)
{
    weir_member member = {WEIR_TEXT("pattern"), weir_string(pattern)};
    return weir_selectors_read(&(weir_value){.kind = WEIR_MAP, .map = {&member, 1}}, &unit_arena, selectors, &unit_err);
}

static weir_change_selectors selectors_of(const char *pattern)
{
    weir_change_selectors selectors = {0};
    ASSERT_OK(read_pattern(weir_text_of(pattern), &selectors));
    return selectors;
}

TEST(literals_and_quoted_names_are_decoded)
{
    weir_entity_filter node =
        selectors_of(
            "( :`a``.b`:C {i: -0x1F, o: 0o17, f: .5, e: 1e-2, s: 'it\\'s \"\\u00e9\"', l: [true, \"x\"], +p,-q} )")
            .items[0]
            .entity;
    ASSERT_TEXT(node.labels.items[0], "a`.b");
    ck_assert_str_eq(unit_json(weir_map_of(node.key.items, node.key.count)),
                     "{\"i\":-31,\"o\":15,\"f\":0.5,\"e\":0.01,\"s\":\"it's \\\"\u00e9\\\"\",\"l\":[true,\"x\"]}");
    ASSERT_TEXT(node.included.items[0], "p");
    ASSERT_TEXT(node.excluded.items[0], "q");
}

TEST(an_arrow_without_one_head_goes_both_ways)
{
    static const char *const cases[][2] = {
        {"(:A)-[:R]->(:B)", "A"}, {"(:A)<-[]-(:B)", "B"}, {"(:A)--(:B)", "AB"}, {"(:A)<-->(:B),(:C)-->()", "ABC"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_change_selectors selectors = selectors_of(cases[i][0]);
        weir_buffer_clear(&unit_out);
        WEIR_EACH (selector, selectors)
            weir_put_text(&unit_out, selector->ends[0].labels.items[0]);
        ASSERT_TEXT(weir_buffer_text(&unit_out), cases[i][1]);
    }
}

TEST(faults_are_named)
{
    static const char *const cases[][2] = {{"(A)", "expected \")\""},           {"() x", "expected \",\""},
                                           {"({k: 'a})", "a closed string"},    {"({k: {a: 1}})", "a number"},
                                           {"({k: 0x})", "a number"},           {"({a})-->()", "only labels and key"},
                                           {"(),", "expected \"(\" at the end"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        ASSERT_FAILS(read_pattern(weir_text_of(cases[i][0]), &(weir_change_selectors){0}), WEIR_EDATA, cases[i][1]);
}

TEST(a_damaged_pattern_is_read_or_refused)
{
    static const char sound[] = "(:A {k: [1.5, 'a\\''], -b})<-[:`R` {*, w: 0x1}]-(), ()";
    for (int round = 0; round < 5000; round++) {
        char pattern[sizeof sound];
        memcpy(pattern, sound, sizeof sound);
        pattern[random_below(sizeof sound - 1)] = sound[random_below(sizeof sound)];
        weir_change_selectors selectors = {0};
        bool ok = read_pattern((weir_text){pattern, 1 + random_below(sizeof sound - 1)}, &selectors);
        ck_assert(ok ? selectors.count > 0 : unit_err.code == WEIR_EDATA);
    }
}

TEST(a_change_must_meet_every_condition)
{
    weir_text label = WEIR_TEXT("A");
    weir_text key = WEIR_TEXT("k");
    weir_constraint unique = {.unique = true, .label = label, .properties = {&key, 1, 1}};
    weir_change change = {.operation = WEIR_UPDATED,
                          .before = {.properties = unit_parse("{\"k\":1,\"a\":1,\"gone\":1}").map},
                          .after = {{&label, 1, 1}, unit_parse("{\"k\":1,\"a\":2}").map}};
    weir_log_entry entry = {.user = WEIR_TEXT("ann"),
                            .session.authenticated_user = WEIR_TEXT("root"),
                            .metadata = unit_parse("{\"desk\":\"north\",\"n\":7}").map};
    static const struct {
        const char *pattern, *conditions;
        bool matches;
    } cases[] = {{"(:A {k: 1.0})", "", true},
                 {"(:A {k: 2})", "", false},
                 {"(:A {a: 2})", "", false},
                 {"(:A {k: 1, a: 2})", "", false},
                 {"(:A:B)", "", false},
                 {"()", ",\"operation\":\"Update\",\"changesTo\":\"a , gone\"", true},
                 {"()", ",\"operation\":\"create\"", false},
                 {"()", ",\"changesTo\":\"a,k\"", false},
                 {"()", ",\"executingUser\":\"ann\",\"authenticatedUser\":\"root\"", true},
                 {"()", ",\"authenticatedUser\":\"ann\"", false},
                 {"()", ",\"executingUser\":\"root\"", false},
                 {"()", ",\"txMetadata\":{\"desk\":\"north\",\"n\":\"7\"}", true},
                 {"()", ",\"txMetadata\":{\"desk\":\"south\"}", false}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_text json =
            weir_arena_printf(&unit_arena, "{\"pattern\":\"%s\"%s}", cases[i].pattern, cases[i].conditions);
        weir_value spec = unit_parse(json.data);
        weir_change_selectors selectors = {0};
        ASSERT_OK(weir_selectors_read(&spec, &unit_arena, &selectors, &unit_err));
        weir_sighting seen = {&entry, &(weir_constraints){&unique, 1, 1}, &change, NULL};
        ck_assert_msg(weir_selector_matches(selectors.items, &seen) == cases[i].matches, "%s", json.data);
    }
}
