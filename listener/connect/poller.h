/* The thread of a query source. It runs the query and adds the new rows to its source's outbox.
 *
 * A transaction that is open during a run may yet commit a lower cursor value than the run has seen. So rows are sent
 * at once, but $lastCheck passes them only after a run that began when all such transactions had ended. Until then they
 * come again, and are known by their checksums. */
#ifndef WEIR_POLLER_H
#define WEIR_POLLER_H

#include "listener/outbox.h"
#include "listener/source_plan.h"

typedef struct weir_poller weir_poller;

/* All of it must outlive the poller. */
typedef struct {
    const weir_graph *graph;
    const char *directory;
    weir_outbox *outbox;
    int wake; /* an eventfd, signalled when rows have been added */
} weir_poller_home;

/* Borrows the plan. With `afresh`, or if no cursor is stored for this query, it begins at the plan's start. It is idle
 * until it is first steered. Trouble with the stored cursor shows as its fault. NULL on failure. */
weir_poller *weir_poller_start(const weir_poller_home *home, const weir_connector_plan *plan, bool afresh,
                               weir_error *err);
/* Accepts NULL. */
void weir_poller_free(weir_poller *poller);

/* Says whether it may run, and up to which offset the outbox has been sent. Also ends a run that is overdue. */
void weir_poller_steer(weir_poller *poller, bool may_run, int64_t sent);
/* The code is WEIR_OK if there is none. */
weir_error weir_poller_fault(weir_poller *poller);
int64_t weir_poller_last_check(const weir_poller *poller);

/* Whether the calling thread is one that runs a source's query. */
bool weir_in_poller(void);

#endif
