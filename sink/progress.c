#include "sink/progress.h"

#include "core/json.h"
#include "core/map.h"
#include "core/state_file.h"

#include <stdio.h>
#include <stdlib.h>

enum { STATE_VERSION = 1, STEPS_VERSION = 1, SAVE_INTERVAL_MS = 5000 };

typedef struct {
    weir_text group;
    weir_cursor cursor;
} entry;

struct weir_progress {
    const weir_graph *graph;
    weir_path path;

    weir_monitor filing; /* guards this part, and is held through reads of the log and writes of the file */
    weir_error fault;    /* of the state file */
    bool stored, verified;
    bool clean;                  /* the file lacks nothing that the log has */
    weir_log_position folded;    /* the cursors hold every step up to here */
    weir_log_position kept;      /* `folded`, as the file has it */
    weir_log_position seen;      /* the log's end when the file was written, by which a restore is noticed */
    weir_log_position candidate; /* becomes `folded` when the commits that were under way at the time have ended */
    bool has_candidate;
    size_t users;
    int64_t saved_at, saved_changes, settled_doubts;

    weir_monitor lock; /* guards the rest */
    weir_arena arena;
    WEIR_VECTOR(entry *) entries;
    weir_map by_name, by_serial;
    int64_t last_serial, changes, doubts;
    size_t under_way[2];
    int ticket;
};

typedef struct {
    char text[768];
} entry_name;

/* A topic's name has no blank, and a group's, even with another topic's after it, fits in what is left. */
static weir_text name_of(entry_name *room, const char *group, const char *topic)
{
    snprintf(room->text, sizeof room->text, "%s %s", topic, group);
    return weir_text_of(room->text);
}

static bool store(weir_progress *progress, const char *group, const weir_cursor *cursor)
{
    weir_arena *arena = &progress->arena;
    entry_name room;
    weir_text name = name_of(&room, group, cursor->offsets.topic);
    entry *known = weir_map_get(&progress->by_name, name);
    entry *target = known ? known : WEIR_NEW(arena, entry, 1);
    if (!target)
        return false;
    weir_offsets offsets = target->cursor.offsets;
    if (!known) {
        target->group = weir_arena_copy(arena, weir_text_of(group));
        offsets.topic = weir_arena_copy(arena, weir_text_of(cursor->offsets.topic)).data;
    }
    if (!known || offsets.count < cursor->offsets.count)
        offsets.items = WEIR_NEW(arena, int64_t, cursor->offsets.count);
    if (!target->group.data || !offsets.topic || !offsets.items ||
        !weir_map_put(&progress->by_serial, arena, WEIR_BYTES_OF(cursor->serial), target))
        return false;
    offsets.count = cursor->offsets.count;
    memcpy(offsets.items, cursor->offsets.items, offsets.count * sizeof *offsets.items);
    target->cursor = *cursor;
    target->cursor.offsets = offsets;
    progress->last_serial = WEIR_MAX(progress->last_serial, cursor->serial);
    return known ||
           (WEIR_PUSH(arena, progress->entries, target) && weir_map_put(&progress->by_name, arena, name, target));
}

static bool load_cursor(weir_progress *progress, const weir_value *json, weir_arena *scratch)
{
    weir_list offsets = weir_as_list(weir_field(json, "offsets"));
    const char *group = weir_arena_copy(scratch, weir_as_text(weir_field(json, "group"))).data;
    weir_cursor cursor = {
        .serial = weir_as_integer(weir_field(json, "serial")),
        .discredited = weir_as_integer(weir_field(json, "discredited")),
        .mark = {weir_as_integer(weir_field(json, "sequence")), weir_as_integer(weir_field(json, "denseFrom")),
                 weir_record_id_parse(weir_as_text(weir_field(json, "id")))},
        .offsets = {weir_arena_copy(scratch, weir_as_text(weir_field(json, "topic"))).data,
                    WEIR_NEW(scratch, int64_t, offsets.count), offsets.count},
    };
    if (!group || !cursor.offsets.topic || !cursor.offsets.items)
        return false;
    snprintf(cursor.identity, sizeof cursor.identity, "%.*s", WEIR_ALL(weir_as_text(weir_field(json, "identity"))));
    for (size_t i = 0; i < offsets.count; i++)
        cursor.offsets.items[i] = weir_as_integer(&offsets.items[i]);
    return store(progress, group, &cursor);
}

static void put_cursor(weir_buffer *out, const entry *known)
{
    const weir_cursor *cursor = &known->cursor;
    weir_json_separate(out);
    weir_put_u8(out, '{');
    weir_json_put_string_member(out, "group", known->group);
    weir_json_put_string_member(out, "topic", weir_text_of(cursor->offsets.topic));
    weir_json_put_string_member(out, "identity", weir_text_of(cursor->identity));
    weir_json_put_integer_member(out, "serial", cursor->serial);
    weir_json_put_integer_member(out, "discredited", cursor->discredited);
    weir_json_put_integer_member(out, "sequence", cursor->mark.sequence);
    weir_json_put_integer_member(out, "denseFrom", cursor->mark.dense_from);
    weir_json_put_string_member(out, "id", weir_text_of(weir_record_id_show(cursor->mark.id).text));
    weir_put_string(out, ",\"offsets\":[");
    WEIR_EACH (offset, cursor->offsets) {
        weir_json_separate(out);
        weir_put_decimal(out, *offset);
    }
    weir_put_string(out, "]}");
}

static void load(weir_progress *progress)
{
    weir_arena scratch = {0};
    weir_value state;
    progress->fault.code = WEIR_OK;
    if (weir_state_load(progress->path.text, STATE_VERSION, &scratch, &state, &progress->fault)) {
        WEIR_LOCKED(&progress->lock);
        progress->stored = state.kind != WEIR_NULL;
        progress->clean = !progress->stored || weir_as_integer(weir_field(&state, "clean"));
        progress->folded = progress->kept = weir_log_position_of(weir_field(&state, "folded"));
        progress->seen = weir_log_position_of(weir_field(&state, "seen"));
        progress->doubts = !progress->clean;
        WEIR_EACH (cursor, weir_as_list(weir_field(&state, "cursors")))
            if (!load_cursor(progress, cursor, &scratch))
                (void)weir_fail_memory(&progress->fault);
    }
    weir_arena_free(&scratch);
}

weir_progress *weir_progress_open(const weir_graph *graph, const char *directory)
{
    weir_progress *progress = calloc(1, sizeof *progress);
    if (!progress)
        return NULL;
    *progress = (weir_progress){.graph = graph, .path = weir_path_join(directory, "sinks"), .clean = true};
    weir_monitor_init(&progress->filing);
    weir_monitor_init(&progress->lock);
    load(progress);
    return progress;
}

void weir_progress_close(weir_progress *progress)
{
    if (progress)
        weir_arena_free(&progress->arena);
    free(progress);
}

bool weir_progress_get(weir_progress *progress, const char *group, const char *topic, weir_arena *arena,
                       weir_cursor *cursor, weir_error *err)
{
    WEIR_LOCKED(&progress->lock);
    entry_name room;
    const entry *known = weir_map_get(&progress->by_name, name_of(&room, group, topic));
    *cursor = known ? known->cursor : (weir_cursor){0};
    cursor->offsets.topic = topic;
    cursor->offsets.items = WEIR_NEW(arena, int64_t, cursor->offsets.count);
    if (known && cursor->offsets.items)
        memcpy(cursor->offsets.items, known->cursor.offsets.items, cursor->offsets.count * sizeof(int64_t));
    return cursor->offsets.items || weir_fail_memory(err);
}

bool weir_progress_put(weir_progress *progress, const char *group, weir_cursor *cursor, weir_error *err)
{
    WEIR_LOCKED(&progress->lock);
    /* From the clock, so that no step of an abandoned file's cursors can be taken for one of this. */
    cursor->serial = WEIR_MAX(progress->last_serial + 1, weir_wall_micros());
    progress->changes++;
    return store(progress, group, cursor) || weir_fail_memory(err);
}

void weir_put_step(weir_buffer *steps, int64_t serial, int32_t partition, int64_t next_offset,
                   const weir_order_mark *mark)
{
    if (steps->size == 0)
        weir_put_u8(steps, STEPS_VERSION);
    weir_put_i64(steps, serial);
    weir_put_i32(steps, partition);
    weir_put_i64(steps, next_offset);
    weir_put_u8(steps, mark != NULL);
    if (!mark)
        return;
    weir_put_i64(steps, mark->sequence);
    weir_put_i64(steps, mark->dense_from);
    weir_put_i64(steps, mark->id.epoch);
    weir_put_i64(steps, mark->id.transaction);
    weir_put_i64(steps, mark->id.position);
}

static weir_order_mark get_mark(weir_reader *reader)
{
    weir_order_mark mark = {.sequence = weir_get_i64(reader)};
    mark.dense_from = weir_get_i64(reader);
    mark.id.epoch = weir_get_i64(reader);
    mark.id.transaction = weir_get_i64(reader);
    mark.id.position = weir_get_i64(reader);
    return mark;
}

typedef struct {
    weir_cursor *cursor; /* NULL if it has been replaced since */
    size_t partition;
    int64_t offset;
    bool marked;
    weir_order_mark mark;
} step;

static step get_step(const weir_progress *progress, weir_reader *reader)
{
    int64_t serial = weir_get_i64(reader);
    step taken = {.partition = (uint32_t)weir_get_i32(reader)};
    taken.offset = weir_get_i64(reader);
    taken.marked = weir_get_u8(reader);
    taken.mark = taken.marked ? get_mark(reader) : taken.mark;
    entry *known = weir_map_get(&progress->by_serial, WEIR_BYTES_OF(serial));
    if (!reader->failed && known && known->cursor.serial == serial && taken.partition < known->cursor.offsets.count)
        taken.cursor = &known->cursor;
    return taken;
}

static bool is_forward(const step *taken)
{
    return taken->cursor && taken->offset > taken->cursor->offsets.items[taken->partition];
}

void weir_progress_advance(weir_progress *progress, weir_text steps)
{
    WEIR_LOCKED(&progress->lock);
    weir_reader reader = {.rest = steps};
    if (weir_get_u8(&reader) != STEPS_VERSION)
        return;
    while (reader.rest.size > 0) {
        step taken = get_step(progress, &reader);
        if (!is_forward(&taken))
            continue;
        taken.cursor->offsets.items[taken.partition] = taken.offset;
        if (taken.marked)
            taken.cursor->mark = taken.mark;
        progress->changes++;
    }
}

static int take_ticket(weir_progress *progress)
{
    WEIR_LOCKED(&progress->lock);
    progress->under_way[progress->ticket]++;
    return progress->ticket;
}

bool weir_progress_apply(weir_progress *progress, weir_writer *writer, const weir_batch *batch, weir_text steps,
                         weir_outcome *outcome, weir_error *err)
{
    int ticket = take_ticket(progress);
    bool ok = weir_writer_apply(writer, batch, outcome, err);
    if (ok)
        weir_progress_advance(progress, steps);
    WEIR_LOCKED(&progress->lock);
    progress->under_way[ticket]--;
    progress->doubts += !ok && outcome->in_doubt;
    return ok;
}

static bool is_in_doubt(weir_progress *progress, int64_t *doubts)
{
    WEIR_LOCKED(&progress->lock);
    *doubts = progress->doubts;
    return progress->doubts != progress->settled_doubts;
}

/* A commit is in the log before its steps are in the cursors, so `end` counts only once all that began before now
 * have ended. Says whether the file is out of date. */
static bool fold(weir_progress *progress, const weir_log_position *end)
{
    WEIR_LOCKED(&progress->lock);
    if (!progress->has_candidate) {
        progress->candidate = *end;
        progress->ticket = !progress->ticket;
    }
    progress->has_candidate = progress->under_way[!progress->ticket] > 0;
    if (!progress->has_candidate && progress->doubts == progress->settled_doubts)
        progress->folded = progress->candidate;
    return progress->changes != progress->saved_changes || progress->folded.transaction != progress->kept.transaction;
}

static int64_t put_cursors(weir_progress *progress, weir_buffer *out)
{
    WEIR_LOCKED(&progress->lock);
    weir_put_string(out, "{\"cursors\":[");
    WEIR_EACH (known, progress->entries)
        put_cursor(out, *known);
    weir_put_u8(out, ']');
    return progress->changes;
}

static bool save(weir_progress *progress, weir_error *err)
{
    weir_buffer json = {0};
    bool clean = progress->users == 0 && !is_in_doubt(progress, &(int64_t){0});
    int64_t changes = put_cursors(progress, &json);
    bool ok = weir_log_end(progress->graph, &progress->seen, NULL, err);
    weir_json_put_integer_member(&json, "clean", clean);
    weir_json_put_name(&json, WEIR_TEXT("folded"));
    weir_log_position_put_json(&json, &progress->folded);
    weir_json_put_name(&json, WEIR_TEXT("seen"));
    weir_log_position_put_json(&json, &progress->seen);
    weir_put_u8(&json, '}');
    ok = ok && weir_state_save(progress->path.text, STATE_VERSION, &json, err);
    weir_buffer_free(&json);
    progress->saved_at = weir_now();
    if (!ok)
        return weir_fail_in(err, "cannot store the sinks' progress");
    progress->stored = true;
    progress->clean = clean;
    progress->kept = progress->folded;
    progress->saved_changes = changes;
    return true;
}

bool weir_progress_save(weir_progress *progress, weir_error *err)
{
    WEIR_LOCKED(&progress->filing);
    return save(progress, err);
}

static bool replay(weir_progress *progress, weir_error *err)
{
    weir_log_position end;
    int64_t newest = 0;
    if (!weir_log_end(progress->graph, &end, &newest, err))
        return false;
    /* Others' commits keep the newest id ahead of the readable end, so only the first one seen is waited for. */
    weir_log_batch batch = {0};
    bool ok = true;
    for (int64_t deadline = weir_now() + 1000; ok && progress->folded.transaction < newest;) {
        ok = weir_log_end(progress->graph, &end, NULL, err) &&
             weir_log_read(progress->graph, &progress->folded, WEIR_MIN(end.transaction, newest), &batch, err);
        for (size_t i = 0; ok && i < batch.entries.count; i++) {
            weir_progress_advance(progress, weir_log_attachment(&batch.entries.items[i], WEIR_METADATA_PROGRESS));
            progress->folded = batch.entries.items[i].end;
        }
        if (ok && batch.entries.count == 0) {
            ok = weir_now() < deadline || weir_fail(err, WEIR_ERETRY, "waiting for a commit to end");
            nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        }
    }
    weir_log_batch_free(&batch);
    return ok;
}

static bool discredit(weir_progress *progress, weir_error *err)
{
    weir_report(progress->graph, WEIR_ERROR, "the sinks' offsets may not match the graph: %s", err->message);
    if (!weir_log_end(progress->graph, &progress->folded, NULL, err))
        return false;
    WEIR_LOCKED(&progress->lock);
    WEIR_EACH (known, progress->entries)
        (*known)->cursor.discredited = true;
    progress->changes++;
    return true;
}

static bool recover(weir_progress *progress, weir_error *err)
{
    if (progress->fault.code == WEIR_ERETRY)
        load(progress);
    if (progress->fault.code) {
        *err = progress->fault;
        return false;
    }
    int64_t doubts = 0;
    bool in_doubt = is_in_doubt(progress, &doubts);
    bool ok = (progress->verified || !progress->stored || weir_log_verify(progress->graph, &progress->seen, err)) &&
              (!in_doubt || replay(progress, err));
    if (!ok && (err->code != WEIR_EFATAL || !discredit(progress, err)))
        return false;
    progress->verified = true;
    progress->has_candidate &= ok;
    progress->settled_doubts = doubts;
    return true;
}

bool weir_progress_settle(weir_progress *progress, weir_text steps, bool *stored, weir_error *err)
{
    weir_monitor_lock(&progress->filing);
    bool ok = recover(progress, err);
    weir_monitor_unlock(&progress->filing);
    if (!ok)
        return false;
    WEIR_LOCKED(&progress->lock);
    weir_reader reader = weir_reader_at(steps, 1);
    step first = get_step(progress, &reader);
    *stored = !is_forward(&first);
    return (first.cursor && !first.cursor->discredited) ||
           weir_fail(err, WEIR_EFATAL, "the log does not tell whether the last batch was stored");
}

bool weir_progress_enter(weir_progress *progress, weir_error *err)
{
    WEIR_LOCKED(&progress->filing);
    if (!recover(progress, err))
        return false;
    if (progress->clean && progress->users == 0) {
        if (!weir_log_end(progress->graph, &progress->folded, NULL, err))
            return false;
        progress->kept = progress->folded;
        progress->has_candidate = false;
    }
    progress->users++;
    return true;
}

void weir_progress_leave(weir_progress *progress)
{
    WEIR_LOCKED(&progress->filing);
    /* If this fails, the file still says where in the log the rest is. */
    if (--progress->users == 0 && !progress->clean)
        save(progress, &(weir_error){0});
}

bool weir_progress_abandon(weir_progress *progress)
{
    WEIR_LOCKED(&progress->filing);
    bool unreadable = progress->fault.code == WEIR_EFATAL;
    if (unreadable)
        progress->fault.code = WEIR_OK;
    return unreadable;
}

bool weir_progress_hold(weir_progress *progress, weir_log_position *position)
{
    WEIR_LOCKED(&progress->filing);
    weir_error err;
    weir_log_position end;
    if (!progress->clean && recover(progress, &err) && weir_log_end(progress->graph, &end, NULL, &err) &&
        (fold(progress, &end) || progress->users == 0) && weir_now() - progress->saved_at >= SAVE_INTERVAL_MS)
        save(progress, &err);
    *position = progress->kept;
    return !progress->clean || progress->users > 0;
}
