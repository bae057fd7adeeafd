#include "sink/rehearsal.h"

#include <inttypes.h>

typedef struct {
    weir_rehearsal *rehearsal;
    WEIR_VECTOR(const weir_work *) good;
    weir_verdict last_good;
    size_t unmatched;
} trial;

/* `item` has been prepared. */
static bool try_item(trial *so_far, weir_item *item, int64_t partition, int64_t offset)
{
    weir_errand *errand = &so_far->rehearsal->errand;
    weir_verdict verdict = {partition, offset, .tally = so_far->last_good.tally};
    if (item->work) {
        if (!WEIR_PUSH(errand->arena, so_far->good, item->work))
            return weir_fail_memory(errand->err);
        weir_batch batch = {.strategy = errand->strategy,
                            .items = so_far->good.items,
                            .count = so_far->good.count,
                            .rehearsal = &verdict.tally};
        weir_outcome outcome;
        if (weir_writer_apply(errand->writer, &batch, &outcome, errand->err)) {
            verdict.matched = outcome.unmatched == so_far->unmatched;
            so_far->unmatched = outcome.unmatched;
            so_far->last_good = verdict;
        } else if (errand->err->code != WEIR_EDATA ||
                   !weir_item_blame(item, WEIR_AT_DATABASE, errand->err, errand->arena, errand->err)) {
            return false;
        }
        so_far->good.count -= !item->work;
    }
    verdict.error = item->fault;
    return WEIR_PUSH(errand->arena, so_far->rehearsal->verdicts, verdict) || weir_fail_memory(errand->err);
}

static bool prepare_sample(const weir_rehearsal *rehearsal, const weir_value *sample, weir_item *item)
{
    const weir_errand *errand = &rehearsal->errand;
    weir_sink_record *record = WEIR_NEW(errand->arena, weir_sink_record, 1);
    if (!record)
        return weir_fail_memory(errand->err);
    *record = (weir_sink_record){.key = rehearsal->key,
                                 .value = *sample,
                                 .headers = rehearsal->headers,
                                 .timestamp = weir_wall_micros() / 1000,
                                 .tombstone = sample->kind == WEIR_NULL};
    bool raw = sample->kind == WEIR_STRING || sample->kind == WEIR_BYTES;
    return ((!raw ||
             weir_decode(errand->description->value_codec, sample->text, errand->arena, &record->value, errand->err)) &&
            weir_strategy_prepare(errand->strategy, record, errand->arena, &item->work, errand->err)) ||
           (errand->err->code == WEIR_EDATA &&
            weir_item_blame(item, WEIR_AT_VALUE, errand->err, errand->arena, errand->err));
}

static bool read_topic(weir_rehearsal *rehearsal)
{
    weir_errand *errand = &rehearsal->errand;
    weir_extent extent;
    if (!weir_errand_measure(errand, rehearsal->topic, &extent))
        return false;
    if (rehearsal->partition >= extent.facts.partitions)
        return weir_fail(errand->err, WEIR_EDATA, "topic %s has no partition %" PRId64, rehearsal->topic,
                         rehearsal->partition);
    for (size_t i = 0; i < extent.starts.count; i++) {
        bool chosen = rehearsal->partition < 0 || (size_t)rehearsal->partition == i;
        extent.starts.items[i] = chosen ? WEIR_MAX(extent.starts.items[i], rehearsal->offset) : WEIR_NO_OFFSET;
    }
    return weir_errand_read(errand, &extent, (size_t)rehearsal->limit, NULL);
}

static bool rehearse(weir_errand *errand)
{
    weir_rehearsal *rehearsal = (weir_rehearsal *)errand;
    trial so_far = {.rehearsal = rehearsal};
    if (!weir_strategy_check(errand->strategy, errand->commons->graph, errand->err) ||
        (!rehearsal->samples && !read_topic(rehearsal)))
        return false;
    for (size_t i = 0; rehearsal->samples && i < rehearsal->samples->count; i++) {
        weir_item item = {0};
        if (!prepare_sample(rehearsal, &rehearsal->samples->items[i], &item) ||
            !try_item(&so_far, &item, -1, (int64_t)i))
            return false;
    }
    WEIR_EACH (item, errand->load.all)
        if (!weir_item_prepare(item, errand->description, errand->strategy, errand->arena, errand->err) ||
            !try_item(&so_far, item, item->message->partition, item->message->offset))
            return false;
    return true;
}

bool weir_rehearse(weir_rehearsal *rehearsal)
{
    return weir_errand_run(&rehearsal->errand, rehearse);
}
