#include "listener/key_index.h"

#include "core/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const char name[] = "the index of key changes";

/* `heads` is a sparse array, by node id, of links to each node's newest record. A link of zero leads nowhere. */
typedef struct {
    int64_t offset, transaction;
} link_to;

/* A node's n-th record also links back past as many records as the lowest set bit of n says, as in a Fenwick tree.
 * That keeps the search short for a node whose key changes in every transaction. */
typedef struct {
    link_to previous, far;
    int64_t ordinal, size;
} record;

static int open_scratch(const char *directory)
{
    weir_path path = weir_path_join(directory, "keys-XXXXXX");
    int file = mkostemp(path.text, O_CLOEXEC);
    if (file >= 0)
        unlink(path.text);
    return file;
}

static bool open_files(weir_key_index *index, weir_error *err)
{
    index->heads = open_scratch(index->directory);
    index->records = index->heads < 0 ? -1 : open_scratch(index->directory);
    index->open = index->records >= 0;
    index->size = 1;
    if (!index->open)
        weir_error_set_errno(err, "create a file in", index->directory);
    if (!index->open && index->heads >= 0)
        close(index->heads);
    return index->open;
}

static bool read_head(const weir_key_index *index, int64_t node, link_to *head, weir_error *err)
{
    /* Past the end of the file, as in its holes, every link is zero. */
    *head = (link_to){0};
    return !index->open || pread(index->heads, head, sizeof *head, node * (int64_t)sizeof *head) >= 0 ||
           weir_fail_errno(err, "read", name);
}

static bool read_record(const weir_key_index *index, link_to link, record *found, weir_error *err)
{
    return weir_file_read_at(index->records, link.offset, found, sizeof *found, name, err);
}

bool weir_key_index_add(weir_key_index *index, int64_t node, int64_t transaction, weir_text before, weir_error *err)
{
    record added = {.ordinal = 1, .size = (int64_t)before.size};
    if ((!index->open && !open_files(index, err)) || !read_head(index, node, &added.previous, err))
        return false;
    record earlier;
    for (added.far = added.previous; added.far.offset != 0; added.far = earlier.far) {
        if (!read_record(index, added.far, &earlier, err))
            return false;
        added.ordinal = WEIR_MAX(added.ordinal, earlier.ordinal + 1);
        if (earlier.ordinal == (added.ordinal & (added.ordinal - 1)))
            break;
    }
    link_to head = {index->size, transaction};
    weir_buffer bytes = {0};
    weir_put(&bytes, &added, sizeof added);
    weir_put_text(&bytes, before);
    bool ok = weir_buffer_check(&bytes, err) &&
              weir_file_write_at(index->records, index->size, bytes.data, bytes.size, name, err) &&
              weir_file_write_at(index->heads, node * (int64_t)sizeof head, &head, sizeof head, name, err);
    index->size += (int64_t)bytes.size;
    weir_buffer_free(&bytes);
    return ok;
}

bool weir_key_index_find(const weir_key_index *index, int64_t node, int64_t transaction, weir_buffer *before,
                         weir_error *err)
{
    link_to link;
    link_to first = {0};
    record found;
    weir_buffer_clear(before);
    if (!read_head(index, node, &link, err))
        return false;
    for (; link.transaction > transaction; link = found.far.transaction > transaction ? found.far : found.previous) {
        first = link;
        if (!read_record(index, link, &found, err))
            return false;
    }
    if (first.offset == 0)
        return true;
    char *room = weir_buffer_extend(before, (size_t)found.size);
    return room ? weir_file_read_at(index->records, first.offset + (int64_t)sizeof found, room, (size_t)found.size,
                                    name, err)
                : weir_fail_memory(err);
}

void weir_key_index_clear(weir_key_index *index)
{
    if (index->open) {
        close(index->heads);
        close(index->records);
    }
    *index = (weir_key_index){.directory = index->directory};
}
