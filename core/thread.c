#include "core/thread.h"

#include <errno.h>
#include <time.h>

int64_t weir_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t weir_wall_micros(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

bool weir_thread_start(weir_thread *thread, const char *name, void *(*run)(void *), void *argument, weir_error *err)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* These threads run Cypher's planner, which recurses deeply, whatever `ulimit -s` says. */
    pthread_attr_setstacksize(&attributes, (size_t)8 * 1024 * 1024);
    errno = pthread_create(&thread->id, &attributes, run, argument);
    thread->started = errno == 0;
    if (thread->started)
        pthread_setname_np(thread->id, name);
    else
        weir_error_set_errno(err, "start the thread", name);
    pthread_attr_destroy(&attributes);
    return thread->started;
}

void weir_thread_join(weir_thread *thread)
{
    if (thread->started)
        pthread_join(thread->id, NULL);
    thread->started = false;
}

void weir_monitor_init(weir_monitor *monitor)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&monitor->mutex, NULL);
}

void weir_monitor_wait(weir_monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

bool weir_monitor_wait_until(weir_monitor *monitor, int64_t deadline)
{
    struct timespec until = {.tv_sec = deadline / 1000, .tv_nsec = deadline % 1000 * 1000000};
    return pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &until) != ETIMEDOUT;
}

void weir_monitor_notify(weir_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

bool weir_monitor_sleep(weir_monitor *monitor, const atomic_bool *flag, int64_t deadline)
{
    WEIR_LOCKED(monitor);
    while (!*flag && weir_monitor_wait_until(monitor, deadline))
        continue;
    return *flag;
}

void weir_monitor_raise(weir_monitor *monitor, atomic_bool *flag)
{
    WEIR_LOCKED(monitor);
    *flag = true;
    weir_monitor_notify(monitor);
}

weir_monitor *weir_monitor_lock(weir_monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
    return monitor;
}

void weir_monitor_unlock(weir_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void weir_monitor_leave(weir_monitor **monitor)
{
    weir_monitor_unlock(*monitor);
}
