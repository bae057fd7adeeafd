#include "tests/unit/fake_store.h"
#include "tests/unit/unit.h"

static weir_strategy_spec template(const char *text)
{
    return (weir_strategy_spec){.kind = WEIR_TEMPLATE, .text = weir_text_of(text)};
}

TEST(each_record_has_a_subquery_and_tombstones_are_skipped)
{
    ASSERT_WRITES(
        template(" CREATE ({v: -event}) ; "), "[1,['tombstone',0],2]",
        "UNWIND $events AS __row CALL { WITH __row WITH __row AS event\nCREATE ({v: -event})\n} RETURN count(*) "
        "$events: 1 2");
}

TEST(only_the_parts_that_are_mentioned_are_sent)
{
    ASSERT_WRITES(template("SET __key.a = __headers"), "[['record',1,2,{'h':3}],['tombstone',4]]",
                  "UNWIND $__rows AS __row CALL { WITH __row WITH __row[1] AS __key\nSET __key.a = __headers\n"
                  "} RETURN count(*) $__rows: [2,1,null,null] [null,4,null,null]");
}

TEST(a_template_that_wants_the_batch_or_fits_no_subquery_runs_plain)
{
    ASSERT_WRITES(template("RETURN $events"), "[1]", "UNWIND $events AS __row \nRETURN $events\n $events: 1");
    fake.refused_query = "CALL {";
    ASSERT_WRITES(template("RETURN event.a"), "[1]",
                  "UNWIND $events AS __row WITH __row AS event\nRETURN event.a\n $events: 1");
}

TEST(a_syntax_error_gives_its_place_in_the_template)
{
    fake.refused_query = "CRATE";
    ASSERT_REFUSED(template("CRATE ()"), "[1]", "Invalid input (line 2, column 4)");
    ASSERT_REFUSED(template(" ;"), "[1]", "is empty");
}

TEST(names_are_quoted_and_must_differ)
{
    weir_strategy_spec spec = template("RETURN `my value`");
    spec.bindings[WEIR_BIND_VALUE] = WEIR_TEXT("my value");
    ck_assert_ptr_nonnull(strstr(fake_apply(spec, "[1]"), "WITH __row AS `my value`\n"));
    spec.bindings[WEIR_BIND_KEY] = WEIR_TEXT("my value");
    ASSERT_REFUSED(spec, "[1]", "both named my value");
}

TEST(the_suspect_counts_the_records_that_were_skipped)
{
    fake = (fake_store){.failure = "Neo.ClientError.Statement.ArithmeticError", .failing_item = 1};
    ASSERT_REFUSED(template("RETURN 1 / event"), "[['tombstone',0],1,['tombstone',0],0,2]", "refused");
    ck_assert_int_eq(fake.outcome.suspect, 3);
}
