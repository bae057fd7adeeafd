#include "procedures/metrics.h"

#include <inttypes.h>

typedef struct family family;

/* The format wants all of one metric's samples together, so the rows are walked once for each. */
struct family {
    const char *name, *type, *help;
    void (*put)(weir_buffer *out, const family *metric, const weir_flow_row *row);
    size_t column;      /* the offset of a number in the row */
    const char *detail; /* the name of a member of its details */
};

static void put_label(weir_buffer *out, const char *name, weir_text value)
{
    weir_put_printf(out, "%s%s=\"", out->size > 0 && out->data[out->size - 1] == '{' ? "" : ",", name);
    for (size_t i = 0; i < value.size; i++) {
        char c = value.data[i];
        if (c == '\\' || c == '"' || c == '\n')
            weir_put_u8(out, '\\');
        weir_put_u8(out, c == '\n' ? 'n' : (uint8_t)c);
    }
    weir_put_u8(out, '"');
}

static void begin_sample(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    weir_put_printf(out, "%s{", metric->name);
    put_label(out, "kind", row->kind);
    put_label(out, "name", row->name);
}

static void end_sample(weir_buffer *out, int64_t value)
{
    weir_put_printf(out, "} %" PRId64 "\n", value);
}

static void put_states(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    for (int state = WEIR_RUNNING; state <= WEIR_STOPPED; state++) {
        const char *name = weir_flow_state_name((weir_flow_state)state);
        begin_sample(out, metric, row);
        put_label(out, "state", weir_text_of(name));
        end_sample(out, weir_text_is(row->state, name));
    }
}

static void put_since(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    if (row->since != 0) {
        begin_sample(out, metric, row);
        end_sample(out, row->since / 1000);
    }
}

static void put_column(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    int64_t value = 0;
    memcpy(&value, (const char *)row + metric->column, sizeof value);
    begin_sample(out, metric, row);
    end_sample(out, value);
}

/* A number, a flag, or the presence of a message. */
static void put_detail(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    const weir_value *value = weir_field(&row->details, metric->detail);
    if (value->kind != WEIR_NULL) {
        begin_sample(out, metric, row);
        end_sample(out,
                   value->kind == WEIR_INTEGER ? value->integer : weir_is_true(value) || value->kind == WEIR_STRING);
    }
}

static void put_millis(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    const weir_value *millis = weir_field(&row->details, metric->detail);
    if (millis->kind == WEIR_INTEGER) {
        begin_sample(out, metric, row);
        end_sample(out, millis->integer / 1000);
    }
}

static void put_topic_lags(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    weir_members topics = weir_as_members(weir_field(&row->details, metric->detail));
    WEIR_EACH (topic, topics) {
        begin_sample(out, metric, row);
        put_label(out, "topic", topic->name);
        end_sample(out, weir_as_integer(weir_field(&topic->value, "lag")));
    }
}

static void put_partition_lags(weir_buffer *out, const family *metric, const weir_flow_row *row)
{
    weir_list partitions = weir_as_list(weir_field(&row->details, metric->detail));
    WEIR_EACH (partition, partitions) {
        begin_sample(out, metric, row);
        put_label(out, "topic", weir_as_text(weir_field(partition, "topic")));
        weir_put_printf(out, ",partition=\"%" PRId64 "\"", weir_as_integer(weir_field(partition, "partition")));
        end_sample(out, weir_as_integer(weir_field(partition, "lag")));
    }
}

static const family families[] = {
    {"weir_flow_state", "gauge", "1 for the state that the flow is in, and 0 for the others.", .put = put_states},
    {"weir_flow_state_since_seconds", "gauge", "When the flow entered its state, since 1970.", .put = put_since},
    {"weir_flow_lag", "gauge", "Transactions that the source has yet to send, or records that a sink has yet to apply.",
     put_column, .column = offsetof(weir_flow_row, lag)},
    {"weir_flow_records_total", "counter", "Records sent or applied.", put_column,
     .column = offsetof(weir_flow_row, records)},
    {"weir_flow_errors_total", "counter", "Errors, bad records among them.", put_column,
     .column = offsetof(weir_flow_row, errors)},
    {"weir_settings_refused", "gauge", "1 while an edit of the settings stands refused.", put_detail,
     .detail = "settingsError"},
    {"weir_source_backlog_bytes", "gauge", "Transaction log that is kept for the source.", put_detail,
     .detail = "backlogBytes"},
    {"weir_source_lag_seconds", "gauge", "The age of the oldest change that has yet to be sent.", put_millis,
     .detail = "lagMillis"},
    {"weir_source_refusing_writes", "gauge", "1 while writes fail because the backlog is full.", put_detail,
     .detail = "refusingWrites"},
    {"weir_source_topic_lag", "gauge", "Transactions that have yet to be sent to a topic.", put_topic_lags,
     .detail = "topics"},
    {"weir_sink_partition_lag", "gauge", "Records of a partition that have yet to be applied.", put_partition_lags,
     .detail = "partitions"},
    {"weir_sink_bad_records_total", "counter", "Records that were dead-lettered or skipped.", put_detail,
     .detail = "badRecords"},
    {"weir_sink_unmatched_records_total", "counter", "Records that matched nothing in the graph.", put_detail,
     .detail = "unmatched"},
};

void weir_metrics_put(weir_buffer *out, const weir_flow_rows *rows)
{
    for (const family *metric = families; metric < families + WEIR_COUNT(families); metric++) {
        weir_put_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name, metric->type);
        WEIR_EACH (row, *rows)
            metric->put(out, metric, row);
    }
}
