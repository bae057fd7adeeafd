#include "listener/outbox.h"

#include <unistd.h>

void weir_outbox_open(weir_outbox *outbox, const char *directory)
{
    *outbox = (weir_outbox){0};
    weir_monitor_init(&outbox->lock);
    weir_error err;
    if (!weir_journal_open(&outbox->journal, directory, &err))
        weir_error_set(&outbox->fault, WEIR_EFATAL, "%s", err.message);
    outbox->synced = outbox->journal.end;
}

void weir_outbox_close(weir_outbox *outbox)
{
    weir_journal_close(&outbox->journal);
}

static bool is_sound(const weir_outbox *outbox, weir_error *err)
{
    if (outbox->fault.code)
        *err = outbox->fault;
    return !outbox->fault.code;
}

/* Syncs all that has been appended so far, letting others append meanwhile. */
static void sync_for_all(weir_outbox *outbox)
{
    int64_t end = outbox->journal.end;
    int64_t floor = outbox->floor;
    int file = weir_journal_lend_for_sync(&outbox->journal);
    weir_error err;
    bool ok = false;
    if (file < 0) {
        ok = weir_journal_sync(&outbox->journal, &err);
    } else {
        outbox->syncing = true;
        weir_monitor_unlock(&outbox->lock);
        ok = fdatasync(file) == 0 || weir_fail_errno(&err, "sync", outbox->journal.directory.text);
        close(file);
        weir_monitor_lock(&outbox->lock);
        outbox->syncing = false;
    }
    if (ok) {
        outbox->synced = end;
        outbox->unsynced_stamp = floor;
    } else {
        /* After a failed sync the kernel may have dropped the pages, and a second would claim success. */
        weir_error_set(&outbox->fault, WEIR_ERETRY, "%s. Mend the disk and restart Neo4j", err.message);
    }
    weir_monitor_notify(&outbox->lock);
}

static void take_turn(weir_outbox *outbox, int64_t newest_transaction)
{
    while (outbox->reserved)
        weir_monitor_wait(&outbox->lock);
    outbox->floor = WEIR_MAX(outbox->floor, newest_transaction);
}

static bool append(weir_outbox *outbox, weir_text messages, weir_error *err)
{
    if (outbox->synced == outbox->journal.end)
        outbox->unsynced_stamp = outbox->floor;
    uint64_t stamp = htole64((uint64_t)outbox->floor);
    if (!is_sound(outbox, err) ||
        !weir_journal_append(&outbox->journal, (weir_text){(const char *)&stamp, sizeof stamp}, messages, err))
        return false;
    for (int64_t end = outbox->journal.end;
         outbox->synced < WEIR_MIN(end, outbox->journal.end) && !outbox->fault.code;) {
        if (outbox->syncing)
            weir_monitor_wait(&outbox->lock);
        else
            sync_for_all(outbox);
    }
    return is_sound(outbox, err);
}

bool weir_outbox_add(weir_outbox *outbox, int64_t newest_transaction, weir_text messages, weir_error *err)
{
    WEIR_LOCKED(&outbox->lock);
    take_turn(outbox, newest_transaction);
    return append(outbox, messages, err);
}

int64_t weir_outbox_reserve(weir_outbox *outbox, int64_t newest_transaction)
{
    WEIR_LOCKED(&outbox->lock);
    take_turn(outbox, newest_transaction);
    outbox->reserved = true;
    return outbox->floor;
}

bool weir_outbox_fill(weir_outbox *outbox, weir_text messages, weir_error *err)
{
    WEIR_LOCKED(&outbox->lock);
    outbox->reserved = false;
    weir_monitor_notify(&outbox->lock);
    return messages.size == 0 || append(outbox, messages, err);
}

bool weir_outbox_fence(weir_outbox *outbox, int64_t *transaction, int64_t *end, weir_error *err)
{
    WEIR_LOCKED(&outbox->lock);
    if (outbox->synced < outbox->journal.end)
        *transaction = WEIR_MIN(*transaction, outbox->unsynced_stamp);
    outbox->floor = WEIR_MAX(outbox->floor, *transaction);
    *end = outbox->synced;
    return is_sound(outbox, err);
}

bool weir_outbox_read(weir_outbox *outbox, int64_t from, int64_t until, weir_arena *arena, weir_frames *frames,
                      weir_error *err)
{
    WEIR_LOCKED(&outbox->lock);
    return is_sound(outbox, err) && weir_journal_read(&outbox->journal, from, until, arena, frames, err);
}

void weir_outbox_trim(weir_outbox *outbox, int64_t offset)
{
    WEIR_LOCKED(&outbox->lock);
    weir_journal_trim(&outbox->journal, offset);
}

int64_t weir_outbox_end(weir_outbox *outbox)
{
    WEIR_LOCKED(&outbox->lock);
    return outbox->synced;
}

bool weir_outbox_erase(weir_outbox *outbox, weir_error *err)
{
    WEIR_LOCKED(&outbox->lock);
    while (outbox->syncing)
        weir_monitor_wait(&outbox->lock);
    if (!weir_journal_erase(&outbox->journal, err))
        return false;
    outbox->synced = 0;
    outbox->fault = (weir_error){0};
    return true;
}
