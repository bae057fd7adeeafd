#include "listener/ledger.h"

#include "core/json.h"
#include "core/state_file.h"
#include "listener/parking.h"

#include <stdio.h>

enum { FORMAT_VERSION = 1 };

static weir_path path_in(const char *directory)
{
    return weir_path_join(directory, "source");
}

void weir_ledger_init(weir_ledger *ledger, const char *directory)
{
    *ledger = (weir_ledger){0};
    snprintf(ledger->directory.text, sizeof ledger->directory.text, "%s", directory);
}

bool weir_ledger_exists(const char *directory)
{
    return weir_state_exists(path_in(directory).text);
}

static void read_snapshot(weir_snapshot_progress *progress, const weir_value *json)
{
    *progress = (weir_snapshot_progress){.id = weir_as_integer(weir_field(json, "id")),
                                         .taken = json->kind != WEIR_NULL,
                                         .began_after = weir_as_integer(weir_field(json, "beganAfter")),
                                         .log = weir_log_position_of(weir_field(json, "log")),
                                         .in_relationships = weir_is_true(weir_field(json, "inRelationships")),
                                         .next = weir_as_integer(weir_field(json, "next")),
                                         .high_id = weir_as_integer(weir_field(json, "highId")),
                                         .entities = weir_as_integer(weir_field(json, "entities")),
                                         .outbox = weir_as_integer(weir_field(json, "outbox"))};
    weir_text topic = weir_as_text(weir_field(json, "topic"));
    snprintf(progress->topic, sizeof progress->topic, "%.*s", WEIR_ALL(topic));
}

static void put_snapshot(weir_buffer *out, const weir_snapshot_progress *progress)
{
    weir_put_printf(out, ",\"snapshot\":{\"inRelationships\":%s", progress->in_relationships ? "true" : "false");
    weir_json_put_integer_member(out, "id", progress->id);
    weir_json_put_string_member(out, "topic", weir_text_of(progress->topic));
    weir_json_put_integer_member(out, "beganAfter", progress->began_after);
    weir_json_put_integer_member(out, "next", progress->next);
    weir_json_put_integer_member(out, "highId", progress->high_id);
    weir_json_put_integer_member(out, "entities", progress->entities);
    weir_json_put_integer_member(out, "outbox", progress->outbox);
    weir_json_put_name(out, WEIR_TEXT("log"));
    weir_log_position_put_json(out, &progress->log);
    weir_put_u8(out, '}');
}

static bool read_json(weir_ledger *ledger, const weir_value *json, weir_error *err)
{
    ledger->epoch = weir_as_integer(weir_field(json, "epoch"));
    ledger->head = weir_place_of(weir_field(json, "head"));
    ledger->seen = weir_log_position_of(weir_field(json, "seen"));
    ledger->tolerated = weir_as_integer(weir_field(json, "tolerated"));
    ledger->resumed_after = weir_record_id_parse(weir_as_text(weir_field(json, "resumedAfter")));
    ledger->overdue = weir_as_integer(weir_field(json, "overdue"));
    ledger->capturing = weir_is_true(weir_field(json, "capturing"));
    ledger->paused = weir_is_true(weir_field(json, "paused"));
    read_snapshot(&ledger->snapshot, weir_field(json, "snapshot"));
    ledger->restored = weir_is_true(weir_field(json, "restored"));
    weir_members topics = weir_as_members(weir_field(json, "topics"));
    WEIR_EACH (topic, topics)
        if (!weir_topics_add_json(&ledger->topics, topic, &ledger->head, err))
            return false;
    WEIR_EACH (topic, ledger->topics.all)
        weir_parking_open(*topic, ledger->directory.text);
    return weir_history_from_json(&ledger->history, weir_field(json, "history"), err);
}

bool weir_ledger_load(weir_ledger *ledger, weir_error *err)
{
    weir_arena arena = {0};
    weir_value json;
    bool ok = weir_state_load(path_in(ledger->directory.text).text, FORMAT_VERSION, &arena, &json, err) &&
              read_json(ledger, &json, err);
    weir_arena_free(&arena);
    return ok;
}

void weir_ledger_put_json(weir_buffer *out, const weir_ledger *ledger)
{
    weir_put_printf(out, "{\"capturing\":%s,\"restored\":%s", ledger->capturing ? "true" : "false",
                    ledger->restored ? "true" : "false");
    weir_put_printf(out, ",\"paused\":%s", ledger->paused ? "true" : "false");
    if (ledger->snapshot.taken)
        put_snapshot(out, &ledger->snapshot);
    weir_json_put_integer_member(out, "epoch", ledger->epoch);
    weir_json_put_integer_member(out, "tolerated", ledger->tolerated);
    weir_json_put_integer_member(out, "overdue", ledger->overdue);
    if (ledger->resumed_after.epoch != 0)
        weir_json_put_string_member(out, "resumedAfter", weir_text_of(weir_record_id_show(ledger->resumed_after).text));
    weir_json_put_name(out, WEIR_TEXT("head"));
    weir_place_put_json(out, &ledger->head);
    weir_json_put_name(out, WEIR_TEXT("seen"));
    weir_log_position_put_json(out, &ledger->seen);
    weir_json_put_name(out, WEIR_TEXT("history"));
    weir_history_put_json(out, &ledger->history);
    weir_put_string(out, ",\"topics\":{");
    WEIR_EACH (topic, ledger->topics.all)
        weir_topic_put_json(out, *topic, &ledger->head);
    weir_put_string(out, "}}");
}

bool weir_ledger_save(const weir_ledger *ledger, const weir_buffer *json, weir_error *err)
{
    return weir_state_save(path_in(ledger->directory.text).text, FORMAT_VERSION, json, err);
}

void weir_ledger_free(weir_ledger *ledger)
{
    weir_history_free(&ledger->history);
    weir_topics_free(&ledger->topics);
    ledger->topics = (weir_topics){0};
}

weir_topic *weir_ledger_topic(weir_ledger *ledger, weir_text name, weir_error *err)
{
    weir_topic *topic = weir_map_get(&ledger->topics.by_name, name);
    if (topic)
        return topic;
    topic = weir_topics_add(&ledger->topics, name, &ledger->head);
    if (topic)
        weir_parking_open(topic, ledger->directory.text);
    else
        (void)weir_fail_memory(err);
    return topic;
}

weir_place weir_ledger_oldest(const weir_ledger *ledger)
{
    weir_place oldest = ledger->head;
    WEIR_EACH (topic, ledger->topics.all) {
        const weir_place *place = &(*topic)->acked.place;
        if (place->log.transaction < oldest.log.transaction)
            oldest.log = place->log;
        oldest.outbox = WEIR_MIN(oldest.outbox, place->outbox);
    }
    return oldest;
}

weir_log_position weir_ledger_hold(const weir_ledger *ledger)
{
    weir_log_position oldest = weir_ledger_oldest(ledger).log;
    return ledger->snapshot.id != 0 && ledger->snapshot.log.transaction < oldest.transaction ? ledger->snapshot.log
                                                                                             : oldest;
}

bool weir_ledger_has_laggard(const weir_ledger *ledger)
{
    WEIR_EACH (topic, ledger->topics.all)
        if (weir_topic_can_read(*topic) && weir_place_compare(&(*topic)->sent.place, &ledger->head) < 0)
            return true;
    return false;
}

void weir_ledger_begin_epoch(weir_ledger *ledger)
{
    ledger->epoch = WEIR_MAX(ledger->epoch + 1, weir_wall_micros());
}

bool weir_ledger_record_skip(const weir_ledger *ledger, const char *topic, const char *what, const char *cause,
                             weir_error *err)
{
    weir_buffer line = {0};
    weir_put_u8(&line, '{');
    weir_json_put_integer_member(&line, "time", weir_wall_micros() / 1000);
    if (topic)
        weir_json_put_string_member(&line, "topic", weir_text_of(topic));
    weir_json_put_string_member(&line, "skipped", weir_text_of(what));
    weir_json_put_string_member(&line, "cause", weir_text_of(cause));
    weir_put_string(&line, "}\n");
    bool ok =
        weir_buffer_check(&line, err) &&
        weir_file_append(weir_path_join(ledger->directory.text, "skipped.jsonl").text, weir_buffer_text(&line), err);
    weir_buffer_free(&line);
    return ok;
}
