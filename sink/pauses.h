/* The sinks and connectors that have been paused, in a state file. One thread uses them at a time. */
#ifndef WEIR_PAUSES_H
#define WEIR_PAUSES_H

#include "core/file.h"
#include "sink/description.h"

typedef struct {
    weir_path path;
    weir_arena arena;
    weir_texts names;
} weir_pauses;

/* A file that cannot be read is reported in the log, and pauses nothing. */
void weir_pauses_load(weir_pauses *pauses, const weir_graph *graph, const char *directory);
void weir_pauses_free(weir_pauses *pauses);
bool weir_pauses_cover(const weir_pauses *pauses, const weir_description *sink);
/* Changes nothing unless the change can be stored. */
bool weir_pauses_set(weir_pauses *pauses, weir_text name, bool paused, weir_error *err);

/* "<connector>/", with which the names of all its sinks begin. */
static inline weir_text weir_pause_name_of_connector(const weir_description *sink)
{
    return (weir_text){sink->name.data, sink->connector.size + 1};
}

#endif
