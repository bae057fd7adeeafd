#include "procedures/metrics.h"
#include "tests/unit/unit.h"

static void assert_line(const char *line)
{
    const char *text = unit_string(weir_buffer_text(&unit_out));
    ck_assert_msg(strstr(text, weir_arena_printf(&unit_arena, "\n%s\n", line).data), "no line %s", line);
}

TEST(every_number_of_a_row_is_a_sample)
{
    weir_flow_row items[] = {
        {WEIR_TEXT("source"), WEIR_TEXT("source"), WEIR_TEXT("RETRYING"), .lag = 3, .since = 1700000000999,
         .details = unit_parse(
             "{\"lagMillis\": 61500, \"backlogBytes\": 99, \"refusingWrites\": false, \"settingsError\": \"bad\", "
             "\"topics\": {\"t\": {\"lag\": 2}}}")},
        {WEIR_TEXT("a\"b\\c\nd"), WEIR_TEXT("sink"), WEIR_TEXT("RUNNING"), .records = INT64_MAX, .errors = 4,
         .details = unit_parse("{\"partitions\": [{\"topic\": \"u\", \"partition\": 1, \"lag\": 7}]}")},
    };
    weir_metrics_put(&unit_out, &(weir_flow_rows){items, 2, 2});
    assert_line("weir_flow_state{kind=\"source\",name=\"source\",state=\"RUNNING\"} 0");
    assert_line("weir_flow_state{kind=\"source\",name=\"source\",state=\"RETRYING\"} 1");
    assert_line("weir_flow_state_since_seconds{kind=\"source\",name=\"source\"} 1700000000");
    assert_line("weir_flow_lag{kind=\"source\",name=\"source\"} 3");
    assert_line("weir_source_backlog_bytes{kind=\"source\",name=\"source\"} 99");
    assert_line("weir_source_lag_seconds{kind=\"source\",name=\"source\"} 61");
    assert_line("weir_source_refusing_writes{kind=\"source\",name=\"source\"} 0");
    assert_line("weir_settings_refused{kind=\"source\",name=\"source\"} 1");
    assert_line("weir_source_topic_lag{kind=\"source\",name=\"source\",topic=\"t\"} 2");
    assert_line("weir_flow_records_total{kind=\"sink\",name=\"a\\\"b\\\\c\\nd\"} 9223372036854775807");
    assert_line("weir_flow_errors_total{kind=\"sink\",name=\"a\\\"b\\\\c\\nd\"} 4");
    assert_line("weir_sink_partition_lag{kind=\"sink\",name=\"a\\\"b\\\\c\\nd\",topic=\"u\",partition=\"1\"} 7");
    ck_assert(!weir_text_contains(weir_buffer_text(&unit_out), "weir_source_backlog_bytes{kind=\"sink\""));
}
