/* What an operator can tell a running source to do. */
#include "listener/source_parts.h"

#include <inttypes.h>

static bool store(weir_source *source, weir_error *err)
{
    source->must_save = true;
    return weir_source_save(source, err);
}

static bool is_whole(const weir_source *source, weir_error *err)
{
    return source->gap == WEIR_NO_GAP || weir_fail(err, WEIR_EDATA, "the source has stopped: %s", source->halt.message);
}

bool weir_source_pause(weir_source *source, bool paused, weir_error *err)
{
    WEIR_VISITING(source);
    source->ledger.paused = paused;
    if (paused && source->poller)
        weir_poller_steer(source->poller, false, 0);
    if (paused)
        weir_delivery_reset(&source->delivery);
    return store(source, err);
}

bool weir_source_snapshot(weir_source *source, weir_text topic, bool cancel, weir_error *err)
{
    WEIR_VISITING(source);
    if (cancel)
        weir_snapshot_end(&source->snapshot);
    return (cancel || (is_whole(source, err) && weir_snapshot_begin(&source->snapshot, topic, err))) &&
           store(source, err);
}

bool weir_source_rewind(weir_source *source, int64_t transaction, weir_error *err)
{
    WEIR_VISITING(source);
    weir_log_position target;
    int64_t sent = weir_ledger_oldest(&source->ledger).log.transaction;
    if (!source->ledger.capturing)
        return weir_fail(err, WEIR_EDATA, "change capture is off");
    if (transaction > sent + 1)
        return weir_fail(err, WEIR_EDATA, "the source can only go back, and it has sent up to transaction %" PRId64,
                         sent);
    if (!is_whole(source, err) || !weir_log_before(source->graph, transaction, &target, err))
        return false;
    weir_delivery_reset(&source->delivery);
    weir_report(source->graph, WEIR_INFO, "the source goes back to transaction %" PRId64, transaction);
    return weir_source_start_over(source, &target, err) && store(source, err);
}
