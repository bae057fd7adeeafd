#include "sink/errand.h"

enum { PATIENCE_MS = 5000, MOST_BYTES = 32 << 20 };

typedef struct {
    weir_errand *errand;
    bool (*work)(weir_errand *errand);
    weir_monitor lock;
    atomic_bool done;
    bool ok;
} run;

static void *do_work(void *argument)
{
    run *under_way = argument;
    weir_in_sink_writer = true;
    under_way->ok = under_way->work(under_way->errand);
    weir_monitor_raise(&under_way->lock, &under_way->done);
    return NULL;
}

static bool supervise(run *under_way)
{
    weir_errand *errand = under_way->errand;
    weir_thread thread = {0};
    if (!weir_thread_start(&thread, "weir-errand", do_work, under_way, errand->err))
        return false;
    int64_t deadline = weir_now() + WEIR_ERRAND_SECONDS * INT64_C(1000);
    while (!weir_monitor_sleep(&under_way->lock, &under_way->done, weir_now() + WEIR_POLL_SLICE_MS)) {
        if (!errand->overdue && (*errand->cancel || weir_now() > deadline)) {
            errand->overdue = true;
            weir_writer_terminate(errand->writer);
        }
    }
    weir_thread_join(&thread);
    return under_way->ok || (errand->overdue && weir_fail(errand->err, WEIR_ERETRY, "it did not end within %d seconds",
                                                          WEIR_ERRAND_SECONDS));
}

bool weir_errand_run(weir_errand *errand, bool (*work)(weir_errand *errand))
{
    run under_way = {.errand = errand, .work = work};
    weir_monitor_init(&under_way.lock);
    errand->strategy = weir_strategy_new(&errand->description->strategy, errand->arena, errand->err);
    errand->writer = errand->strategy ? weir_writer_new(errand->commons->graph, errand->err) : NULL;
    const weir_description *given = errand->description;
    weir_decoding decoding = {0};
    errand->description = &decoding.description;
    bool ok =
        errand->writer && weir_decoding_open(&decoding, given, &errand->overdue, errand->err) && supervise(&under_way);
    errand->description = given;
    weir_decoding_close(&decoding);
    weir_writer_free(errand->writer);
    weir_load_free(&errand->load);
    weir_kafka_reader_free(errand->reader);
    weir_client_free(errand->admin);
    return ok;
}

bool weir_errand_measure(weir_errand *errand, const char *topic, weir_extent *extent)
{
    weir_patience patience = {PATIENCE_MS, &errand->overdue};
    *extent = (weir_extent){0};
    if (!errand->admin)
        errand->admin = weir_client_new(
            &(weir_client_plan){.type = RD_KAFKA_PRODUCER, .options = &errand->description->options}, errand->err);
    if (!errand->admin || !weir_admin_describe(errand->admin, topic, patience, &extent->facts, errand->err))
        return weir_fail_in(errand->err, "topic %s", topic);
    size_t count = (size_t)extent->facts.partitions;
    extent->starts = (weir_offsets){topic, WEIR_NEW(errand->arena, int64_t, count), count};
    extent->ends = (weir_offsets){topic, WEIR_NEW(errand->arena, int64_t, count), count};
    if (!extent->starts.items || !extent->ends.items)
        return weir_fail_memory(errand->err);
    return weir_admin_offsets(errand->admin, WEIR_EARLIEST, patience, &extent->starts, errand->err) &&
           weir_admin_offsets(errand->admin, WEIR_LATEST_COMMITTED, patience, &extent->ends, errand->err);
}

static bool keep(weir_errand *errand, rd_kafka_message_t *message)
{
    weir_load *load = &errand->load;
    load->message_bytes += message->len + message->key_len;
    return WEIR_PUSH(&load->arena, load->all, (weir_item){.message = message}) || weir_fail_memory(errand->err);
}

bool weir_errand_read(weir_errand *errand, const weir_extent *extent, size_t limit,
                      bool (*wants)(const weir_errand *errand, const rd_kafka_message_t *message))
{
    weir_offsets next = extent->starts;
    next.items = WEIR_NEW(errand->arena, int64_t, next.count);
    if (!next.items)
        return weir_fail_memory(errand->err);
    size_t unfinished = 0;
    for (size_t i = 0; i < next.count; i++) {
        next.items[i] = extent->starts.items[i] < extent->ends.items[i] ? extent->starts.items[i] : WEIR_NO_OFFSET;
        unfinished += next.items[i] != WEIR_NO_OFFSET;
    }
    if (unfinished == 0)
        return true;
    const char *const forced[] = {"fetch.wait.max.ms", "50", NULL};
    errand->reader = weir_kafka_reader_new(&errand->description->options, forced, errand->err);
    bool ok = errand->reader && weir_kafka_reader_start(errand->reader, &next, errand->err);
    while (ok && unfinished > 0 && errand->load.all.count < limit && errand->load.message_bytes < MOST_BYTES) {
        rd_kafka_message_t *message = weir_kafka_reader_next(errand->reader, WEIR_POLL_SLICE_MS);
        ok = !errand->overdue;
        if (!message)
            continue;
        size_t partition = (size_t)message->partition;
        bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        bool open = partition < next.count && next.items[partition] != WEIR_NO_OFFSET;
        if (message->err && !at_end)
            ok = weir_client_fail(weir_kafka_reader_client(errand->reader), message->err, errand->err);
        if (ok && open && (at_end || message->offset + 1 >= extent->ends.items[partition])) {
            next.items[partition] = WEIR_NO_OFFSET;
            unfinished--;
        }
        bool wanted = ok && open && !at_end && (!wants || wants(errand, message));
        ok = ok && (!wanted || keep(errand, message));
        if (!ok || !wanted)
            rd_kafka_message_destroy(message);
    }
    return ok;
}
