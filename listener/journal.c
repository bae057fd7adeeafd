#include "listener/journal.h"

#include "core/map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEGMENT_SIZE (4 * (int64_t)WEIR_MIB)
enum { FRAME_HEADER = 12 };

static size_t segment_count(const weir_journal *journal)
{
    return journal->segments.size / sizeof(int64_t);
}

/* One past the last segment starts at the journal's end. */
static int64_t segment_start(const weir_journal *journal, size_t index)
{
    weir_reader reader = weir_reader_at(weir_buffer_text(&journal->segments), (int64_t)(index * sizeof(int64_t)));
    return index < segment_count(journal) ? weir_get_i64(&reader) : journal->end;
}

static weir_path segment_path(const weir_journal *journal, int64_t start)
{
    char name[32];
    snprintf(name, sizeof name, "v1-%019" PRId64, start);
    return weir_path_join(journal->directory.text, name);
}

/* The size of the whole frame at the front of `bytes`, which may be more than is there. */
static size_t frame_size(weir_text bytes)
{
    return FRAME_HEADER + weir_get_unsigned(&(weir_reader){.rest = bytes}, 4);
}

static bool take_frame(weir_text *bytes, weir_text *content)
{
    weir_reader reader = {.rest = *bytes};
    size_t size = weir_get_unsigned(&reader, 4);
    uint64_t checksum = weir_get_unsigned(&reader, 8);
    *content = weir_get(&reader, size);
    if (reader.failed || weir_checksum(*content) != checksum)
        return false;
    *bytes = reader.rest;
    return true;
}

static bool find_end(weir_journal *journal, weir_error *err)
{
    int64_t start = segment_start(journal, segment_count(journal) - 1);
    weir_path path = segment_path(journal, start);
    weir_buffer file = {0};
    bool ok = weir_file_read(path.text, SIZE_MAX, &file, err);
    weir_text rest = weir_buffer_text(&file);
    weir_text content;
    while (ok && take_frame(&rest, &content))
        continue;
    /* A crash leaves a bad frame only at the very end, or zeros. With a good frame after it, it is damage. */
    if (ok && rest.size > frame_size(rest) &&
        take_frame(&(weir_text){rest.data + frame_size(rest), rest.size - frame_size(rest)}, &content))
        ok = weir_fail(err, WEIR_EFATAL, "%s is damaged", path.text);
    journal->end = start + (int64_t)(file.size - rest.size);
    weir_buffer_free(&file);
    if (!ok)
        return false;
    /* What a killed process left in the page cache must be durable before any of it is sent. */
    journal->file = open(path.text, O_WRONLY | O_CLOEXEC);
    return (journal->file >= 0 && ftruncate(journal->file, journal->end - start) == 0 &&
            fdatasync(journal->file) == 0) ||
           weir_fail_errno(err, "open", path.text);
}

bool weir_journal_open(weir_journal *journal, const char *directory, weir_error *err)
{
    *journal = (weir_journal){.file = -1};
    snprintf(journal->directory.text, sizeof journal->directory.text, "%s", directory);
    weir_arena arena = {0};
    weir_texts names = {0};
    bool ok = weir_directory_list(directory, &arena, &names, err);
    WEIR_EACH (name, names) {
        weir_text digits = *name;
        int64_t start = 0;
        if (weir_text_take_prefix(&digits, "v1-") && weir_text_to_integer(digits, &start))
            weir_put_i64(&journal->segments, start);
        else if (ok && name->data[0] == 'v')
            ok = weir_fail(err, WEIR_EFATAL, "%s/%s is from a later release of Weir", directory, name->data);
    }
    weir_arena_free(&arena);
    return ok && weir_buffer_check(&journal->segments, err) && (segment_count(journal) == 0 || find_end(journal, err));
}

static void close_file(weir_journal *journal)
{
    if (journal->file >= 0)
        close(journal->file);
    journal->file = -1;
}

void weir_journal_close(weir_journal *journal)
{
    close_file(journal);
    weir_buffer_free(&journal->segments);
}

int64_t weir_journal_start(const weir_journal *journal)
{
    return segment_start(journal, 0);
}

static bool begin_segment(weir_journal *journal, weir_error *err)
{
    if (!weir_journal_sync(journal, err) || !weir_directory_make(journal->directory.text, err))
        return false;
    if (!weir_buffer_reserve(&journal->segments, sizeof(int64_t)))
        return weir_fail_memory(err);
    weir_path path = segment_path(journal, journal->end);
    int file = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return weir_fail_errno(err, "create", path.text);
    if (!weir_directory_sync(journal->directory.text, err)) {
        close(file);
        return false;
    }
    close_file(journal);
    journal->file = file;
    weir_put_i64(&journal->segments, journal->end);
    return true;
}

bool weir_journal_append(weir_journal *journal, weir_text head, weir_text body, weir_error *err)
{
    if ((journal->file < 0 || journal->end - segment_start(journal, segment_count(journal) - 1) >= SEGMENT_SIZE) &&
        !begin_segment(journal, err))
        return false;
    weir_buffer frame = {0};
    weir_buffer_extend(&frame, FRAME_HEADER);
    weir_put_text(&frame, head);
    weir_put_text(&frame, body);
    int64_t position = journal->end - segment_start(journal, segment_count(journal) - 1);
    bool ok = weir_buffer_check(&frame, err);
    if (ok) {
        weir_text content = weir_text_from(weir_buffer_text(&frame), FRAME_HEADER);
        weir_buffer header = frame;
        header.size = 0;
        weir_put_count(&header, content.size);
        weir_put_i64(&header, (int64_t)weir_checksum(content));
        ok = weir_file_write_at(journal->file, position, frame.data, frame.size, journal->directory.text, err);
    }
    if (ok)
        journal->end += (int64_t)frame.size;
    else if (ftruncate(journal->file, position) != 0)
        weir_error_advise(err, "Part of the write remains, and will be overwritten");
    weir_buffer_free(&frame);
    return ok;
}

int weir_journal_lend_for_sync(const weir_journal *journal)
{
    return fcntl(journal->file, F_DUPFD_CLOEXEC, 0);
}

bool weir_journal_sync(weir_journal *journal, weir_error *err)
{
    return journal->file < 0 || fdatasync(journal->file) == 0 || weir_fail_errno(err, "sync", journal->directory.text);
}

static bool read_bytes(const char *path, int64_t position, size_t size, weir_arena *arena, weir_text *bytes,
                       weir_error *err)
{
    char *room = WEIR_NEW(arena, char, size);
    if (!room)
        return weir_fail_memory(err);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? weir_fail(err, WEIR_EFATAL, "%s is missing", path)
                               : weir_fail_errno(err, "read", path);
    *bytes = (weir_text){room, size};
    bool ok = weir_file_read_at(file, position, room, size, path, err);
    close(file);
    return ok;
}

bool weir_journal_read(const weir_journal *journal, int64_t from, int64_t until, weir_arena *arena, weir_frames *frames,
                       weir_error *err)
{
    *frames = (weir_frames){0};
    if (from > journal->end || from < weir_journal_start(journal))
        return weir_fail(err, WEIR_EFATAL, "part of %s is missing", journal->directory.text);
    if (from >= until)
        return true;
    size_t index = 0;
    while (index + 1 < segment_count(journal) && segment_start(journal, index + 1) <= from)
        index++;
    weir_path path = segment_path(journal, segment_start(journal, index));
    int64_t position = from - segment_start(journal, index);
    size_t available = (size_t)(WEIR_MIN(until, segment_start(journal, index + 1)) - from);
    weir_text bytes;
    if (!read_bytes(path.text, position, WEIR_MIN(available, WEIR_MIB), arena, &bytes, err) ||
        (frame_size(bytes) > bytes.size && frame_size(bytes) <= available &&
         !read_bytes(path.text, position, frame_size(bytes), arena, &bytes, err)))
        return false;
    for (weir_frame frame = {.next = from}; take_frame(&bytes, &frame.bytes);) {
        frame.offset = frame.next;
        frame.next += FRAME_HEADER + (int64_t)frame.bytes.size;
        if (!WEIR_PUSH(arena, *frames, frame))
            return weir_fail_memory(err);
    }
    return frames->count > 0 || weir_fail(err, WEIR_EFATAL, "%s is damaged", path.text);
}

static bool drop_first_segment(weir_journal *journal)
{
    if (unlink(segment_path(journal, weir_journal_start(journal)).text) != 0 && errno != ENOENT)
        return false;
    journal->segments.size -= sizeof(int64_t);
    memmove(journal->segments.data, journal->segments.data + sizeof(int64_t), journal->segments.size);
    return true;
}

void weir_journal_trim(weir_journal *journal, int64_t offset)
{
    while (segment_count(journal) > 1 && segment_start(journal, 1) <= offset && drop_first_segment(journal))
        continue;
}

bool weir_journal_erase(weir_journal *journal, weir_error *err)
{
    while (segment_count(journal) > 0)
        if (!drop_first_segment(journal))
            return weir_fail_errno(err, "empty", journal->directory.text);
    close_file(journal);
    journal->end = 0;
    rmdir(journal->directory.text);
    weir_path parent = weir_path_parent(journal->directory.text);
    return !weir_file_exists(parent.text) || weir_directory_sync(parent.text, err);
}
