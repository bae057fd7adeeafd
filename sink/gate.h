/* Lets one writer through at a time, in the order of their coming, for batches that must not run side by side. */
#ifndef WEIR_GATE_H
#define WEIR_GATE_H

#include "core/thread.h"

/* A writer's place in the line. */
typedef struct weir_turn {
    struct weir_turn *next;
} weir_turn;

typedef struct {
    weir_monitor lock;
    weir_turn *first; /* is through */
} weir_gate;

void weir_gate_init(weir_gate *gate);
/* False if `cancel` is raised first. Either way, the turn must be ended. */
bool weir_gate_await(weir_gate *gate, weir_turn *turn, const atomic_bool *cancel);
void weir_gate_end(weir_gate *gate, weir_turn *turn);

#endif
