/* An append-only run of checksummed frames, in a directory of segment files so that its front can be dropped. A
 * segment is named "v1-<the offset of its first frame>"; a frame is a 32-bit size, a 64-bit checksum and its bytes.
 * The caller provides the locking. */
#ifndef WEIR_JOURNAL_H
#define WEIR_JOURNAL_H

#include "core/file.h"

typedef struct {
    weir_path directory;
    weir_buffer segments; /* the first offset of each, ascending, as int64_t */
    int file;             /* the last segment, once it has been written to; or -1 */
    int64_t end;
} weir_journal;

/* Drops a last frame that a crash cut short. A directory that does not exist is an empty journal. */
bool weir_journal_open(weir_journal *journal, const char *directory, weir_error *err);
void weir_journal_close(weir_journal *journal);
int64_t weir_journal_start(const weir_journal *journal);

/* The frame is the two parts joined. It is not durable until the journal is synced. */
bool weir_journal_append(weir_journal *journal, weir_text head, weir_text body, weir_error *err);
/* Returns a descriptor for the caller to fdatasync() and close, which it can do without its lock; or -1. */
int weir_journal_lend_for_sync(const weir_journal *journal);
bool weir_journal_sync(weir_journal *journal, weir_error *err);

typedef struct {
    int64_t offset, next;
    weir_text bytes;
} weir_frame;

typedef WEIR_VECTOR(weir_frame) weir_frames;

/* Reads about a mebibyte of the frames from `from` up to `until`: at least one, unless there is none. */
bool weir_journal_read(const weir_journal *journal, int64_t from, int64_t until, weir_arena *arena, weir_frames *frames,
                       weir_error *err);
/* Deletes the segments that end by `offset`, short of the last. */
void weir_journal_trim(weir_journal *journal, int64_t offset);
/* Deletes everything, and leaves the journal open and empty. */
bool weir_journal_erase(weir_journal *journal, weir_error *err);

#endif
