#include "listener/source_parts.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    TICK_MS = 250,
    SAVE_INTERVAL_MS = 1000,
    /* Commits that come faster than this are read together, which leaves the processor to the database. */
    READ_INTERVAL_MS = 5,
    MAX_TOPICS = 10000
};

bool weir_source_has_state(const char *directory)
{
    return weir_ledger_exists(directory);
}

weir_source *weir_source_visit(weir_source *source)
{
    source->visitors++;
    weir_monitor_lock(&source->desk);
    return source;
}

void weir_source_end_visit(weir_source **source)
{
    weir_source_post_progress(*source);
    weir_source_post_status(*source);
    (*source)->visitors--;
    weir_monitor_notify(&(*source)->desk);
    weir_monitor_unlock(&(*source)->desk);
    eventfd_write((*source)->wake, 1);
}

bool weir_source_save(weir_source *source, weir_error *err)
{
    /* A file that cannot be read may yet be mended, and must not be overwritten. */
    if (source->gap == WEIR_GAP_STATE)
        return true;
    if (!weir_documents_save(&source->dispatch.documents, err))
        return false;
    weir_place oldest = weir_ledger_oldest(&source->ledger);
    weir_history_forget(&source->ledger.history, oldest.log.transaction);
    weir_buffer json = {0};
    weir_ledger_put_json(&json, &source->ledger);
    if ((json.failed || !weir_text_equal(weir_buffer_text(&json), weir_buffer_text(&source->saved))) &&
        !weir_ledger_save(&source->ledger, &json, err)) {
        weir_buffer_free(&json);
        return false;
    }
    weir_buffer_free(&source->saved);
    source->saved = json;
    source->must_save = false;
    weir_outbox_trim(&source->outbox, source->ledger.snapshot.id
                                          ? WEIR_MIN(oldest.outbox, source->ledger.snapshot.outbox)
                                          : oldest.outbox);
    WEIR_LOCKED(&source->gate);
    source->hold = weir_ledger_hold(&source->ledger);
    return true;
}

bool weir_source_find_end(weir_source *source, weir_place *end, int64_t *newest, weir_error *err)
{
    if (!weir_source_log_end(source, &source->ledger.seen, newest, err))
        return false;
    end->log = source->ledger.seen;
    if (weir_outbox_fence(&source->outbox, &end->log.transaction, &end->outbox, err))
        return true;
    source->dispatch.gap = WEIR_GAP_OUTBOX;
    return false;
}

static bool is_routing(const weir_source *source)
{
    return weir_history_routes_after(&source->ledger.history, weir_ledger_oldest(&source->ledger).log.transaction,
                                     WEIR_NO_TEXT);
}

static bool may_send(const weir_source *source)
{
    return source->gap == WEIR_NO_GAP && !source->held.code && !source->ledger.paused;
}

/* With no changes to send, the log is read only where a transaction may have published. */
static bool pass_idle_log(weir_source *source, const weir_place *end, weir_error *err)
{
    bool quiet = source->publishers == 0;
    if (source->published) {
        source->published = false;
        source->has_published = true;
        if (!weir_source_log_end(source, &(weir_log_position){0}, &source->must_read_until, err)) {
            source->published = true;
            return false;
        }
    }
    const weir_place *head = &source->ledger.head;
    if (quiet && head->log.transaction >= source->must_read_until && head->outbox == end->outbox &&
        end->log.transaction == source->ledger.seen.transaction && source->capture != WEIR_CAPTURE_FULL &&
        weir_delivery_is_open(&source->delivery))
        weir_dispatch_pass(&source->dispatch, &end->log);
    return true;
}

static bool step_snapshot(weir_source *source, bool *moved, weir_error *err)
{
    if (weir_snapshot_step(&source->snapshot, moved, err))
        return true;
    source->dispatch.gap = WEIR_NO_GAP;
    if (err->code != WEIR_EFATAL)
        return weir_fail_in(err, "the snapshot");
    weir_source_abandon_snapshot(source, err);
    return true;
}

typedef struct {
    int64_t tick, save, read, retry;
} timetable;

/* Returns how long the thread may sleep, in milliseconds. */
static int64_t advance(weir_source *source, timetable *due, int64_t now, weir_error *err)
{
    weir_place end;
    int64_t newest = 0;
    bool moved = false;
    source->wants_commits = source->capture == WEIR_CAPTURE_FULL;
    if (!weir_source_find_end(source, &end, &newest, err) || !pass_idle_log(source, &end, err) ||
        !weir_dispatch_round(&source->dispatch, &end, &moved, err))
        return -1;
    source->dispatch.gap = WEIR_NO_GAP;
    if (!weir_documents_send(&source->dispatch.documents, &moved, err))
        return -1;
    bool chunk_added = false;
    if (!step_snapshot(source, &chunk_added, err))
        return -1;
    if (chunk_added || (moved && weir_place_compare(&source->ledger.head, &end) < 0))
        return 0;
    if (moved) {
        source->wants_commits = false;
        due->read = weir_ledger_has_laggard(&source->ledger) ? now : now + READ_INTERVAL_MS;
        return due->read - now;
    }
    /* A commit that is still being applied may be one that wakes nobody. */
    return newest > end.log.transaction && source->wants_commits ? 1 : TICK_MS;
}

static int64_t work(weir_source *source, timetable *due, weir_error *err)
{
    int64_t now = weir_now();
    bool probed = may_send(source) && weir_delivery_serve(&source->delivery);
    if (now < due->retry)
        return due->retry - now;
    source->dispatch.gap = WEIR_NO_GAP;
    if (source->delivery.outrun && !weir_source_note_outrun(source, err))
        return -1;
    if (probed || source->must_save || now >= due->save) {
        if (!weir_source_save(source, err))
            return -1;
        weir_delivery_saved(&source->delivery);
        due->save = now + SAVE_INTERVAL_MS;
    }
    if (now < due->read && !probed)
        return due->read - now;
    int64_t pause = may_send(source) ? advance(source, due, now, err) : TICK_MS;
    if (pause < 0)
        return pause;
    source->trouble.code = WEIR_OK;
    /* What the round has found to be wanting is set going before the thread sleeps. */
    return may_send(source) && weir_delivery_serve(&source->delivery) && !probed ? 0 : pause;
}

static void tick(weir_source *source)
{
    weir_place end = {.outbox = weir_outbox_end(&source->outbox)};
    weir_error err;
    if (source->role.follows_log && weir_source_log_end(source, &end.log, NULL, &err)) {
        source->ledger.seen = end.log;
        weir_source_check_backlog(source, &end);
    }
    /* End keys in the backlog are corrected from the later entries, so those stay whole until it has gone. */
    if (source->capture == WEIR_CAPTURE_FULL && may_send(source) && !is_routing(source))
        weir_source_set_capture(source, WEIR_CAPTURE_METADATA, &err);
    if (source->poller)
        weir_poller_steer(source->poller, may_send(source), weir_ledger_oldest(&source->ledger).outbox);
    weir_source_post_status(source);
}

static void *run(void *argument)
{
    weir_source *source = argument;
    timetable due = {0};
    WEIR_LOCKED(&source->desk);
    while (!source->stopping) {
        weir_error err = {0};
        int64_t pause = work(source, &due, &err);
        if (pause < 0 && err.code == WEIR_EFATAL && source->dispatch.gap != WEIR_NO_GAP) {
            weir_source_halt(source, source->dispatch.gap, &err);
        } else if (pause < 0) {
            source->trouble = err;
            due.retry = weir_now() + TICK_MS;
        }
        weir_source_post_progress(source);
        if (weir_now() >= due.tick && !source->stopping) {
            tick(source);
            due.tick = weir_now() + TICK_MS;
        }
        weir_monitor_unlock(&source->desk);
        if (pause > 0 &&
            poll(&(struct pollfd){.fd = source->wake, .events = POLLIN}, 1, (int)WEIR_MIN(pause, TICK_MS)) > 0)
            eventfd_read(source->wake, &(eventfd_t){0});
        weir_monitor_lock(&source->desk);
        while (source->visitors > 0)
            weir_monitor_wait(&source->desk);
    }
    return NULL;
}

static bool name_known_topics(weir_source *source, weir_error *err)
{
    WEIR_EACH (topic, source->ledger.topics.all)
        if (!weir_map_put(&source->topic_names, &source->names_arena, weir_text_of((*topic)->name), source))
            return weir_fail_memory(err);
    return true;
}

weir_source *weir_source_open(const weir_graph *graph, const char *directory, const weir_source_role *role,
                              weir_error *err)
{
    weir_source *source = calloc(1, sizeof *source);
    if (!source) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    source->graph = graph;
    source->role = *role;
    source->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    source->backlog_max = INT64_MAX;
    weir_monitor_init(&source->gate);
    weir_monitor_init(&source->desk);
    weir_flow_init(&source->flow, graph, role->connector ? role->connector : "source", "source");
    weir_ledger_init(&source->ledger, directory);
    weir_outbox_open(&source->outbox, weir_path_join(directory, "outbox").text);
    source->delivery =
        (weir_delivery){.ledger = &source->ledger, .cancel = &source->stopping, .traffic.wake = source->wake};
    source->dispatch =
        (weir_dispatch){.ledger = &source->ledger, .delivery = &source->delivery, .outbox = &source->outbox};
    source->snapshot = (weir_snapshot){&source->ledger, &source->outbox, &source->dispatch.recorder,
                                       &source->dispatch.documents, .touched.directory = source->ledger.directory.text};
    source->dispatch.documents = (weir_documents){&source->flow, &source->outbox, source->ledger.directory.text,
                                                  &source->stopping, .feeds = NULL};
    weir_recorder_init(&source->dispatch.recorder, graph, &source->ledger.history, source->ledger.directory.text,
                       &source->stopping);
    source->dispatch.recorder.payload = role->connector ? &source->connector.payload : NULL;
    if ((source->wake >= 0 || weir_fail_errno(err, "make", "an eventfd")) && weir_source_recover(source, err) &&
        name_known_topics(source, err)) {
        /* Until it has a plan, no other source may end the capture that the loader has begun for it. */
        WEIR_LOCKED(&role->capture->lock);
        source->wants_full = role->follows_log;
        role->capture->wanting_full += source->wants_full;
        return source;
    }
    weir_source_free(source);
    return NULL;
}

void weir_source_stop(weir_source *source)
{
    if (!source || atomic_exchange(&source->stopping, true))
        return;
    eventfd_write(source->wake, 1);
    bool ran = source->thread.started;
    weir_thread_join(&source->thread);
    weir_poller_free(source->poller);
    source->poller = NULL;
    weir_delivery_free(&source->delivery);
    weir_error err;
    if (ran && !weir_source_save(source, &err))
        weir_report(source->graph, WEIR_WARNING,
                    "the source could not store its progress, and will find it in Kafka: %s", err.message);
    source->refusing = false;
}

void weir_source_free(weir_source *source)
{
    if (!source)
        return;
    weir_source_stop(source);
    weir_snapshot_end(&source->snapshot);
    weir_dispatch_free(&source->dispatch);
    weir_ledger_free(&source->ledger);
    weir_outbox_close(&source->outbox);
    weir_flow_release(&source->flow);
    weir_buffer_free(&source->saved);
    weir_arena_free(&source->names_arena);
    weir_arena_free(&source->connector_arena);
    if (source->wake >= 0)
        close(source->wake);
    free(source);
}

bool weir_source_has_captured(weir_source *source)
{
    WEIR_LOCKED(&source->gate);
    return source->capturing;
}

static bool adopt_routes(weir_source *source, const weir_source_plan *plan, weir_error *err)
{
    weir_history *history = &source->ledger.history;
    bool was_routing = is_routing(source);
    bool routes = source->role.follows_log && (plan->hold || plan->routes.all.count > 0);
    int64_t newest = 0;
    /* The folder is what tells the loader to capture from the next start, so it precedes any promise. */
    return weir_directory_make(source->ledger.directory.text, err) &&
           weir_source_set_capture(source, routes || was_routing ? WEIR_CAPTURE_FULL : WEIR_CAPTURE_METADATA, err) &&
           weir_source_log_end(source, &source->ledger.seen, &newest, err) &&
           (was_routing || !routes || weir_history_restart(history, source->graph, newest, err)) &&
           weir_history_adopt(history, plan->hold && routes ? NULL : &plan->routes, newest, err);
}

bool weir_source_adopt(weir_source *source, const weir_source_plan *plan, weir_error *err)
{
    WEIR_VISITING(source);
    weir_beginning beginning = {0};
    weir_error fault;
    weir_source_plan held = weir_source_plan_held(fault.message);
    if (plan->connector && !weir_source_take_connector(source, plan->connector, &beginning, &fault))
        plan = &held;
    if (!weir_delivery_adopt(&source->delivery, &plan->delivery, err) || !adopt_routes(source, plan, err) ||
        !weir_source_begin(source, &beginning, err))
        return false;
    source->held.code = WEIR_OK;
    if (plan->hold) {
        weir_error_set(&source->held, WEIR_EFATAL, "changes are kept, and nothing is sent: %s", plan->hold);
        weir_delivery_reset(&source->delivery);
    } else {
        source->ledger.capturing = plan->routes.all.count > 0;
    }
    if (plan->initial_snapshot && plan->routes.all.count > 0 && !plan->hold && !source->ledger.snapshot.taken &&
        source->gap == WEIR_NO_GAP && !weir_snapshot_begin(&source->snapshot, WEIR_NO_TEXT, err))
        return false;
    source->backlog_max = plan->backlog_max;
    source->skip_overflow = plan->skip_overflow;
    source->must_save = true;
    weir_source_save(source, &source->trouble);
    return source->thread.started || weir_thread_start(&source->thread, "weir-source", run, source, err);
}

bool weir_source_admit(weir_source *source, weir_error *err)
{
    if (!source->refusing)
        return true;
    WEIR_LOCKED(&source->gate);
    *err = source->refusal;
    return false;
}

void weir_source_wake(weir_source *source)
{
    if (source->wants_commits && atomic_exchange(&source->wants_commits, false))
        eventfd_write(source->wake, 1);
}

bool weir_source_admit_topic(weir_source *source, weir_text topic, weir_error *err)
{
    WEIR_LOCKED(&source->gate);
    if (weir_map_get(&source->topic_names, topic))
        return true;
    if (source->topic_names.count >= MAX_TOPICS)
        return weir_fail(err, WEIR_EDATA, "Weir publishes to at most %d topics, and %.*s would be one more", MAX_TOPICS,
                         WEIR_SHOW(topic));
    return weir_map_put(&source->topic_names, &source->names_arena, topic, source) || weir_fail_memory(err);
}

void weir_source_begin_publishing(weir_source *source)
{
    source->publishers++;
}

bool weir_source_end_publishing(weir_source *source, weir_text unlogged, weir_error *err)
{
    int64_t newest = 0;
    bool ok = unlogged.size == 0 || (weir_source_log_end(source, &(weir_log_position){0}, &newest, err) &&
                                     weir_outbox_add(&source->outbox, newest, unlogged, err));
    source->published = true;
    source->publishers--;
    eventfd_write(source->wake, 1);
    return ok;
}

weir_log_position weir_source_hold(weir_source *source)
{
    WEIR_LOCKED(&source->gate);
    return source->role.follows_log ? source->hold : (weir_log_position){.file = INT64_MAX};
}
