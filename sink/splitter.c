#include "sink/splitter.h"

enum { SMALLEST_WINDOW = 8, PASSES_BEFORE_GROWING = 16 };

void weir_splitter_begin(weir_splitter *splitter)
{
    splitter->failed_from = splitter->failed_to = 0;
    splitter->has_suspect = splitter->misled = false;
}

static size_t wanted_size(const weir_splitter *splitter, size_t from)
{
    size_t size = splitter->ceiling ? splitter->ceiling : SIZE_MAX;
    if (splitter->has_suspect)
        return WEIR_MIN(size, WEIR_MAX(splitter->suspect - from, 1));
    if (splitter->failed_to > from)
        return WEIR_MIN(size, WEIR_MAX((splitter->failed_to - from) / 2, 1));
    /* A failure wastes its whole transaction, and a small one wastes a commit: half the distance balances them. */
    if (splitter->usual_distance)
        size = WEIR_MIN(size, SMALLEST_WINDOW + WEIR_MAX(splitter->usual_distance, splitter->distance) / 2);
    return size;
}

size_t weir_splitter_cut(const weir_splitter *splitter, weir_items items, size_t from)
{
    size_t wanted = from + WEIR_MIN(wanted_size(splitter, from), items.count - from);
    if (wanted == items.count || !items.items[wanted].continues)
        return wanted;
    size_t start = wanted;
    while (start > from && items.items[start].continues)
        start--;
    if (start > from)
        return start;
    if (items.items[from].continues)
        return wanted;
    size_t end = wanted;
    while (end < items.count && items.items[end].continues)
        end++;
    bool failed_by_itself = splitter->failed_from == from && splitter->failed_to > from && splitter->failed_to <= end;
    return failed_by_itself ? wanted : end;
}

void weir_splitter_passed(weir_splitter *splitter, size_t from, size_t to)
{
    splitter->distance += to - from;
    if (splitter->has_suspect && to > splitter->suspect) {
        splitter->has_suspect = false;
        splitter->misled = true;
    }
    if (splitter->ceiling && to - from >= splitter->ceiling && ++splitter->passes_at_ceiling >= PASSES_BEFORE_GROWING) {
        splitter->ceiling += splitter->ceiling / 2 + 1;
        splitter->passes_at_ceiling = 0;
    }
}

void weir_splitter_refused(weir_splitter *splitter, size_t from, size_t to, ptrdiff_t suspect)
{
    splitter->failed_from = from;
    splitter->failed_to = to;
    /* Hints that keep missing would cost a transaction for each record. */
    splitter->has_suspect = suspect >= 0 && (size_t)suspect >= from && (size_t)suspect < to && !splitter->misled;
    splitter->suspect = (size_t)suspect;
}

void weir_splitter_too_big(weir_splitter *splitter, size_t from, size_t to)
{
    weir_splitter_refused(splitter, from, to, -1);
    splitter->ceiling = WEIR_MAX((to - from) / 2, 1);
    splitter->passes_at_ceiling = 0;
}

void weir_splitter_blamed(weir_splitter *splitter)
{
    size_t latest = splitter->distance + 1;
    /* After a long clean run, the old distance says nothing of the next. */
    size_t usual = splitter->usual_distance ? splitter->usual_distance : latest;
    splitter->usual_distance = WEIR_MIN((3 * usual + latest) / 4, 8 * latest + 64) + 1;
    splitter->distance = 0;
    weir_splitter_begin(splitter);
}
