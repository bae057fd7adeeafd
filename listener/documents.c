#include "listener/documents.h"

#include "core/document/view.h"
#include "core/json.h"
#include "core/state_file.h"
#include "listener/document_echoes.h"

#include <stdlib.h>

enum { STATE_VERSION = 1, READS_PER_TRANSACTION = 1000 };

struct weir_feed {
    weir_feed *next;
    weir_arena arena;
    weir_text topic, descriptor_text;
    weir_descriptor descriptor;
    weir_document_roots roots;
    weir_echoes echoes;
};

/* One turn of sending a feed. */
typedef struct {
    weir_documents *documents;
    weir_feed *feed;
    weir_arena arena;
    weir_buffer json, messages;
    size_t reads;
    bool joined;
    weir_error *err;
} sending;

static bool hand_over(sending *turn)
{
    weir_documents *documents = turn->documents;
    int64_t newest = 0;
    if (!weir_buffer_check(&turn->messages, turn->err) ||
        (turn->messages.size > 0 &&
         !(weir_log_end(documents->flow->graph, &(weir_log_position){0}, &newest, turn->err) &&
           weir_outbox_add(documents->outbox, newest, weir_buffer_text(&turn->messages), turn->err))))
        return false;
    if (turn->messages.size > 0)
        documents->written = weir_outbox_end(documents->outbox);
    weir_buffer_clear(&turn->messages);
    return true;
}

static bool offer(sending *turn, weir_document_version version)
{
    weir_feed *feed = turn->feed;
    bool sends = false;
    if (!weir_echoes_admit(&feed->echoes, &version, weir_now(), 1000 * feed->descriptor.echo_seconds, &sends,
                           turn->err))
        return false;
    if (sends)
        weir_messages_add(&turn->messages, &(weir_message){feed->topic, RD_KAFKA_PARTITION_UA, .key = version.key,
                                                           .value = version.value});
    return turn->messages.size < WEIR_MIB || hand_over(turn);
}

/* Short transactions stay clear of db.transaction.timeout. */
static bool may_read(sending *turn)
{
    const weir_graph *graph = turn->documents->flow->graph;
    if (turn->reads++ % READS_PER_TRANSACTION != 0)
        return true;
    if (turn->joined)
        weir_graph_leave(graph);
    WEIR_EXCHANGE(exchange);
    turn->joined = (!*turn->documents->cancel || weir_fail(turn->err, WEIR_ERETRY, "Weir is stopping")) &&
                   weir_graph_join(graph, &exchange, turn->err);
    return turn->joined;
}

/* A document that can never be made must not hold back the others. */
static bool pass_over(weir_flow *flow, const weir_feed *feed, int64_t node, weir_error *err)
{
    if (err->code != WEIR_EDATA)
        return false;
    weir_error_prefix(err, "the document at node %lld was not sent to %s", (long long)node, feed->topic.data);
    weir_flow_count_error(flow, err);
    return true;
}

static bool send_document(sending *turn, const weir_affected *affected)
{
    weir_feed *feed = turn->feed;
    weir_flow *flow = turn->documents->flow;
    weir_document_view view;
    weir_text key;
    weir_arena_reset(&turn->arena);
    if (!weir_view_open(&view, flow->graph, &feed->descriptor, affected->node, &turn->arena, turn->err) ||
        !weir_root_key(&feed->descriptor, view.root, &turn->arena, &key, turn->err))
        return pass_over(flow, feed, affected->node, turn->err);
    if (!key.data)
        return true;
    weir_vacancy *vacancy = weir_map_get(&feed->roots.by_key, key);
    if (vacancy)
        vacancy->taken = true;
    weir_value document;
    if (!weir_view_read(&view, &document))
        return pass_over(flow, feed, affected->node, turn->err);
    weir_buffer_clear(&turn->json);
    weir_json_put(&turn->json, &document);
    return weir_buffer_check(&turn->json, turn->err) &&
           offer(turn, (weir_document_version){key, weir_buffer_text(&turn->json), affected->node, affected->cause});
}

static bool send_all(sending *turn)
{
    weir_document_roots *roots = &turn->feed->roots;
    WEIR_EACH (vacancy, roots->vacancies)
        (*vacancy)->taken = false;
    while (roots->queue.count > 0)
        if (!may_read(turn) || !weir_roots_climb(roots, turn->documents->flow->graph, turn->err))
            return false;
    WEIR_EACH (root, roots->roots)
        if (!may_read(turn) || !send_document(turn, *root))
            return false;
    WEIR_EACH (vacancy, roots->vacancies)
        if (!(*vacancy)->taken &&
            !offer(turn, (weir_document_version){(*vacancy)->key, WEIR_NO_TEXT, -1, (*vacancy)->cause}))
            return false;
    return hand_over(turn);
}

static bool send_feed(weir_documents *documents, weir_feed *feed, weir_error *err)
{
    if (weir_roots_are_empty(&feed->roots))
        return true;
    sending turn = {documents, feed, .err = err};
    bool ok = send_all(&turn);
    if (turn.joined)
        weir_graph_leave(documents->flow->graph);
    if (ok)
        weir_roots_clear(&feed->roots);
    else
        weir_echoes_forget(&feed->echoes);
    weir_arena_free(&turn.arena);
    weir_buffer_free(&turn.json);
    weir_buffer_free(&turn.messages);
    return ok || weir_fail_in(err, "the documents for %s", feed->topic.data);
}

static bool describe(weir_feed *feed, weir_text topic, weir_text descriptor, weir_error *err)
{
    weir_arena arena = {0};
    weir_descriptor parsed;
    topic = weir_arena_copy(&arena, topic);
    descriptor = weir_arena_copy(&arena, descriptor);
    if (!((topic.data && descriptor.data) || weir_fail_memory(err)) ||
        !weir_descriptor_parse(descriptor, &arena, &parsed, err)) {
        weir_arena_free(&arena);
        return false;
    }
    weir_arena_free(&feed->arena);
    feed->arena = arena;
    feed->topic = topic;
    feed->descriptor_text = descriptor;
    feed->descriptor = parsed;
    feed->roots.descriptor = &feed->descriptor;
    return true;
}

/* What was noted under another descriptor is sent first. NULL on failure. */
static weir_feed *feed_for(weir_documents *documents, weir_text topic, weir_text descriptor, weir_error *err)
{
    for (weir_feed *feed = documents->feeds; feed; feed = feed->next)
        if (weir_text_equal(feed->topic, topic))
            return weir_text_equal(feed->descriptor_text, descriptor) ||
                           (send_feed(documents, feed, err) && describe(feed, topic, descriptor, err))
                       ? feed
                       : NULL;
    weir_feed *added = calloc(1, sizeof *added);
    if (!(added || weir_fail_memory(err)) || !describe(added, topic, descriptor, err)) {
        free(added);
        return NULL;
    }
    added->next = documents->feeds;
    documents->feeds = added;
    return added;
}

/* The file has, for each topic, its descriptor and the node of each key that is held back. */
static bool recall_holds(weir_documents *documents, weir_error *err)
{
    if (documents->recalled)
        return true;
    weir_arena arena = {0};
    weir_value state = {0};
    bool ok =
        weir_state_load(weir_path_join(documents->directory, "documents").text, STATE_VERSION, &arena, &state, err);
    weir_members topics = weir_as_members(&state);
    for (size_t i = 0; ok && i < topics.count; i++) {
        const weir_member *topic = &topics.items[i];
        weir_members holds = weir_as_members(weir_field(&topic->value, "held"));
        weir_feed *feed = feed_for(documents, topic->name, weir_as_text(weir_field(&topic->value, "descriptor")), err);
        ok = feed != NULL;
        WEIR_EACH (hold, holds)
            ok = ok && weir_echoes_hold(&feed->echoes, hold->name, weir_as_integer(&hold->value), 0, err);
    }
    weir_arena_free(&arena);
    documents->recalled = ok || err->code != WEIR_ERETRY;
    if (!ok && documents->recalled) {
        weir_error_prefix(err, "documents that were held back as echoes will be sent only when they next change");
        weir_flow_count_error(documents->flow, err);
    }
    return documents->recalled;
}

static bool store_holds(weir_documents *documents, weir_error *err)
{
    weir_buffer json = {0};
    weir_put_u8(&json, '{');
    for (const weir_feed *feed = documents->feeds; feed; feed = feed->next) {
        weir_json_put_name(&json, feed->topic);
        weir_put_u8(&json, '{');
        weir_json_put_string_member(&json, "descriptor", feed->descriptor_text);
        weir_put_string(&json, ",\"held\":{");
        WEIR_EACH (hold, feed->echoes.holds) {
            if (!(*hold)->active)
                continue;
            weir_json_put_name(&json, (*hold)->key);
            weir_put_decimal(&json, (*hold)->node);
        }
        weir_put_string(&json, "}}");
    }
    weir_put_u8(&json, '}');
    bool ok = weir_state_save(weir_path_join(documents->directory, "documents").text, STATE_VERSION, &json, err);
    weir_buffer_free(&json);
    for (weir_feed *feed = documents->feeds; ok && feed; feed = feed->next)
        feed->echoes.holds_changed = false;
    return ok;
}

static bool note_changes(weir_documents *documents, weir_feed *feed, weir_recorder *recorder, weir_error *err)
{
    weir_change_reader in = {recorder->entry, &recorder->tokens, &recorder->step_arena, err};
    weir_cause cause = recorder->unsent.count > 0 ? WEIR_BY_SINK : WEIR_BY_USER;
    for (size_t i = 0; i < weir_change_count(in.entry); i++) {
        weir_change change;
        weir_arena_reset(in.arena);
        if (!weir_change_read(&in, weir_change_position(in.entry, i), WEIR_READ_ALL, &change) ||
            !(weir_roots_note(&feed->roots, &in, &change, cause) || pass_over(documents->flow, feed, change.id, err)))
            return false;
    }
    return true;
}

static weir_feed *feed_of(weir_documents *documents, const weir_route *route, weir_error *err)
{
    return recall_holds(documents, err) ? feed_for(documents, route->topic, route->descriptor, err) : NULL;
}

bool weir_documents_note(weir_documents *documents, weir_recorder *recorder, weir_error *err)
{
    if (recorder->entry->capture != WEIR_CAPTURE_FULL)
        return true;
    WEIR_EACH (route, recorder->routes->of_documents) {
        weir_feed *feed = feed_of(documents, *route, err);
        if (!feed)
            return false;
        if (weir_texts_contain(&recorder->unsent, feed->topic))
            weir_echoes_forget(&feed->echoes);
        else if (!note_changes(documents, feed, recorder, err))
            return false;
    }
    return true;
}

bool weir_documents_note_stored(weir_documents *documents, const weir_route *route, const weir_change *node,
                                weir_error *err)
{
    weir_feed *feed = feed_of(documents, route, err);
    return feed && (!weir_may_be_root(&feed->descriptor, &node->after.labels) ||
                    weir_roots_demand(&feed->roots, WEIR_NO_TEXT, node->id, err));
}

bool weir_documents_send(weir_documents *documents, bool *moved, weir_error *err)
{
    if (!recall_holds(documents, err))
        return false;
    for (weir_feed *feed = documents->feeds; feed; feed = feed->next) {
        if (!weir_echoes_release(&feed->echoes, weir_now(), &feed->roots, err))
            return false;
        *moved |= !weir_roots_are_empty(&feed->roots);
        if (!send_feed(documents, feed, err))
            return false;
    }
    return true;
}

bool weir_documents_save(weir_documents *documents, weir_error *err)
{
    bool changed = false;
    for (weir_feed *feed = documents->feeds; feed; feed = feed->next) {
        if (!send_feed(documents, feed, err))
            return false;
        changed |= feed->echoes.holds_changed;
    }
    return !changed || (recall_holds(documents, err) && store_holds(documents, err));
}

int64_t weir_documents_vouch(weir_documents *documents, const weir_place *oldest, const weir_place *head)
{
    if (!documents->feeds)
        return documents->vouched = oldest->log.transaction;
    bool all_written = true;
    for (const weir_feed *feed = documents->feeds; feed; feed = feed->next)
        all_written &= weir_roots_are_empty(&feed->roots);
    /* An outbox that has been given up starts again from nothing. */
    int64_t end = weir_outbox_end(documents->outbox);
    documents->written = WEIR_MIN(documents->written, end);
    if (oldest->outbox >= WEIR_MIN(documents->awaited.outbox, end)) {
        documents->vouched = WEIR_MAX(documents->vouched, documents->awaited.transaction);
        if (all_written) {
            documents->awaited.transaction = head->log.transaction;
            documents->awaited.outbox = documents->written;
        }
    }
    if (all_written && oldest->outbox >= documents->written)
        documents->vouched = head->log.transaction;
    return WEIR_MIN(documents->vouched, oldest->log.transaction);
}

void weir_documents_start_over(weir_documents *documents)
{
    documents->vouched = documents->awaited.transaction = 0;
    for (weir_feed *feed = documents->feeds; feed; feed = feed->next)
        weir_echoes_forget(&feed->echoes);
}

void weir_documents_free(weir_documents *documents)
{
    while (documents->feeds) {
        weir_feed *feed = documents->feeds;
        documents->feeds = feed->next;
        weir_roots_clear(&feed->roots);
        weir_echoes_free(&feed->echoes);
        weir_arena_free(&feed->arena);
        free(feed);
    }
}
