/* Threads, locks and clocks. */
#ifndef WEIR_THREAD_H
#define WEIR_THREAD_H

#include "core/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

/* Milliseconds on a clock that never steps, for deadlines. */
int64_t weir_now(void);
/* Microseconds since 1970. */
int64_t weir_wall_micros(void);

/* A zeroed thread has not been started, and joining it does nothing. */
typedef struct {
    pthread_t id;
    bool started;
} weir_thread;

bool weir_thread_start(weir_thread *thread, const char *name, void *(*run)(void *), void *argument, weir_error *err);
void weir_thread_join(weir_thread *thread);

/* A mutex with its condition. It holds no resources, so it needs no destructor. */
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} weir_monitor;

void weir_monitor_init(weir_monitor *monitor);
/* Both need the monitor locked. The second returns false if `deadline`, on the clock of weir_now(), has passed. */
void weir_monitor_wait(weir_monitor *monitor);
bool weir_monitor_wait_until(weir_monitor *monitor, int64_t deadline);
void weir_monitor_notify(weir_monitor *monitor);
/* Sleeps until `deadline`, or until `flag` is raised. Returns the flag. */
bool weir_monitor_sleep(weir_monitor *monitor, const atomic_bool *flag, int64_t deadline);
void weir_monitor_raise(weir_monitor *monitor, atomic_bool *flag);

weir_monitor *weir_monitor_lock(weir_monitor *monitor);
void weir_monitor_unlock(weir_monitor *monitor);
void weir_monitor_leave(weir_monitor **monitor);

/* Holds the monitor's lock to the end of the block. */
#define WEIR_LOCKED(monitor)                                                                                           \
    weir_monitor *weir_held __attribute__((cleanup(weir_monitor_leave), unused)) = weir_monitor_lock(monitor)

#endif
