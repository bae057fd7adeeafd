#include "listener/history.h"
#include "listener/source_plan.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static weir_route *add(weir_routes *routes, const char *rules)
{
    return weir_routes_add(routes, WEIR_TEXT("books"), false, weir_text_of(rules), &unit_arena, &unit_err);
}

/* Which of the properties a, b and c a node with the labels Book and Rare shows, or "-" if it is not routed. */
static const char *shown(const char *rules)
{
    weir_routes routes = {0};
    weir_text names[] = {WEIR_TEXT("Book"), WEIR_TEXT("Rare")};
    weir_texts labels = {names, 2, 2};
    weir_filter filter = {0};
    const weir_route *route = add(&routes, rules);
    ASSERT_OK(route);
    ck_assert(weir_filter_add(&filter, route, false, &labels, &unit_arena));
    weir_buffer_clear(&unit_out);
    for (const char *name = "abc"; *name; name++)
        weir_put(&unit_out, name, weir_filter_shows(&filter, (weir_text){name, 1}));
    return weir_route_takes(route, false, &labels) ? unit_string(weir_buffer_text(&unit_out)) : "-";
}

TEST(a_property_is_shown_only_if_every_matching_rule_shows_it)
{
    ck_assert_str_eq(shown("*"), "abc");
    ck_assert_str_eq(shown("book"), "-");
    ck_assert_str_eq(shown(" :Map : Rare { a , c } ; "), "ac");
    ck_assert_str_eq(shown("Book{*, -b}"), "ac");
    ck_assert_str_eq(shown("Book{a, b, -b}"), "a");
    ck_assert_str_eq(shown("Book{-a};Rare{-b};Map{-c};*"), "c");
}

TEST(a_rule_that_would_match_nothing_in_silence_is_refused)
{
    static const char *const rules[] = {"",        "Book*",     "Book|Map", "Book{}",   "Book{a,}",
                                        "(:Book)", "Rare Book", "`Book",    "Book;;Map"};
    for (size_t i = 0; i < WEIR_COUNT(rules); i++)
        ASSERT_FAILS(add(&(weir_routes){0}, rules[i]), WEIR_EDATA, "expected");
}

TEST(any_name_can_be_routed_in_backticks)
{
    for (int i = 0; i < 2000; i++) {
        weir_text name = weir_arena_printf(&unit_arena, "%s`;", unit_string(random_utf8(8)));
        weir_routes routes = {0};
        weir_buffer_clear(&unit_out);
        weir_put_u8(&unit_out, '`');
        for (size_t j = 0; j < name.size; j++)
            weir_put(&unit_out, name.data[j] == '`' ? "``" : &name.data[j], name.data[j] == '`' ? 2 : 1);
        weir_put_u8(&unit_out, '`');
        const weir_route *route = add(&routes, unit_string(weir_buffer_text(&unit_out)));
        ASSERT_OK(route);
        ck_assert(weir_route_takes(route, false, &(weir_texts){&name, 1, 1}));
    }
}

static const char *rules_at(const weir_history *history, int64_t transaction)
{
    const weir_route *route = weir_routes_find(weir_history_routes(history, transaction), WEIR_TEXT("books"));
    return route ? unit_string(route->texts[0]) : "-";
}

static void adopt(weir_history *history, const char *rules, int64_t transaction)
{
    weir_routes routes = {0};
    ASSERT_OK(!rules || add(&routes, rules));
    ASSERT_OK(weir_history_adopt(history, rules ? &routes : NULL, transaction, &unit_err));
}

static void learn(weir_history *history, int64_t transaction, size_t properties)
{
    weir_text name = WEIR_TEXT("isbn");
    weir_constraint constraint = {
        .id = 3, .unique = true, .label = WEIR_TEXT("Book"), .properties = {&name, properties, 1}};
    history->learned_through = transaction - 1;
    ASSERT_OK(weir_history_learn(
        history, &(weir_log_entry){.end.transaction = transaction, .constraint_changes = {&constraint, 1, 1}},
        &unit_err));
}

TEST(a_stored_history_gives_each_transaction_its_own_routes_and_constraints)
{
    weir_history written = {0};
    weir_history history = {0};
    adopt(&written, "First", 10);
    adopt(&written, NULL, 20);
    adopt(&written, "Awaited", 30);
    learn(&written, 12, 1);
    learn(&written, 15, 0);
    weir_history_put_json(&unit_out, &written);
    weir_value json = unit_parse(unit_string(weir_buffer_text(&unit_out)));
    ASSERT_OK(weir_history_from_json(&history, &json, &unit_err));
    for (int64_t transaction = 1; transaction < 40; transaction++) {
        ck_assert_str_eq(rules_at(&history, transaction), transaction <= 10   ? "-"
                                                          : transaction <= 20 ? "First"
                                                                              : "Awaited");
        ck_assert_uint_eq(weir_history_constraints(&history, transaction)->count,
                          transaction > 12 && transaction <= 15);
    }
    weir_history_forget(&history, 20);
    ck_assert_str_eq(rules_at(&history, 20), "-");
    ck_assert_str_eq(rules_at(&history, 21), "Awaited");
    weir_history_free(&written);
    weir_history_free(&history);
}

static bool captures(const char *content, weir_source_past past)
{
    weir_properties properties = {0};
    weir_settings settings = {0};
    weir_source_plan plan;
    ASSERT_OK(weir_properties_parse(weir_text_of(content), "streams.conf", &unit_arena, &properties, &unit_err));
    ASSERT_OK(weir_settings_resolve(&properties, "neo4j", &unit_arena, &settings, &unit_err));
    ASSERT_OK(weir_source_plan_read(&settings, &(weir_kafka_options){0}, "neo4j", past, &unit_arena, &plan, &unit_err));
    return plan.routes.all.count > 0;
}

#define BROKER "kafka.bootstrap.servers=localhost:9092\n"

TEST(a_broker_that_is_named_for_a_sink_or_a_connector_is_not_sent_the_graph)
{
    weir_source_past fresh = {0};
    ck_assert(captures(BROKER, fresh));
    ck_assert(!captures(BROKER "streams.sink.topic.cud=orders", fresh));
    ck_assert(!captures(BROKER "value.converter.schemas.enable=false", fresh));
    ck_assert(!captures(BROKER, (weir_source_past){.had_connectors = true}));
    ck_assert(captures(BROKER "streams.sink.topic.cud=orders", (weir_source_past){.captured = true}));
    ck_assert(!captures(BROKER "streams.source.enabled=false", (weir_source_past){.captured = true}));
}
