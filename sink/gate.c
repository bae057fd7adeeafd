#include "sink/gate.h"

#include "core/kafka_client.h"

void weir_gate_init(weir_gate *gate)
{
    gate->first = NULL;
    weir_monitor_init(&gate->lock);
}

static weir_turn **link_to(weir_gate *gate, const weir_turn *turn)
{
    weir_turn **link = &gate->first;
    while (*link && *link != turn)
        link = &(*link)->next;
    return link;
}

bool weir_gate_await(weir_gate *gate, weir_turn *turn, const atomic_bool *cancel)
{
    WEIR_LOCKED(&gate->lock);
    turn->next = NULL;
    *link_to(gate, NULL) = turn;
    while (gate->first != turn && !*cancel)
        weir_monitor_wait_until(&gate->lock, weir_now() + WEIR_POLL_SLICE_MS);
    return gate->first == turn;
}

void weir_gate_end(weir_gate *gate, weir_turn *turn)
{
    WEIR_LOCKED(&gate->lock);
    *link_to(gate, turn) = turn->next;
    weir_monitor_notify(&gate->lock);
}
