/* What sink/strategy.c chooses among. Each reader fills in a zeroed work, and fails with WEIR_EDATA on a bad record. */
#ifndef WEIR_STRATEGIES_H
#define WEIR_STRATEGIES_H

#include "core/document/descriptor.h"
#include "sink/write/work.h"

typedef struct weir_template weir_template;
typedef struct weir_pattern weir_pattern;

struct weir_strategy {
    weir_strategy_spec spec; /* with its own copies of the texts, and no name left absent */
    weir_template *template;
    const weir_pattern *pattern;
    weir_descriptor descriptor;
};

/* One record on its way to becoming work. */
typedef struct {
    const weir_strategy_spec *spec;
    const weir_sink_record *record;
    weir_arena *arena;
    weir_error *err;
} weir_reading;

/* Zeroed room in the reading's arena, or NULL with the error set. */
void *weir_reading_allocate(const weir_reading *in, size_t count, size_t size);
#define WEIR_MAKE(in, type, count) ((type *)weir_reading_allocate(in, count, sizeof(type)))
/* The part of the record that a binding stands for. */
bool weir_reading_part(const weir_reading *in, weir_binding binding, weir_value *value);

bool weir_cud_read(const weir_reading *in, weir_work *work);
bool weir_change_event_read(const weir_reading *in, weir_work *work);

#endif
