/* Waiting for other threads and for the GPU, and noticing a wait that could never end. */
#include "state.h"
#include "system.h"

#include <time.h>

struct table_waiter {
    stream_key thread;
    table_waiter *next;
};

void cushim_table_wake_sleepers(cushim_memtable *table) {
    /* A woken thread counts as free to go on, until it finds otherwise and signs in again. */
    table->waiters = NULL;
    pthread_mutex_lock(&table->sleep_mutex);
    pthread_cond_broadcast(&table->changed);
    pthread_mutex_unlock(&table->sleep_mutex);
}

/* A deadline of 0 is none. */
static void sleep_until(cushim_memtable *table, uint64_t deadline) {
    enum { SECOND = 1000000000 };
    table->sleepers++;
    pthread_mutex_lock(&table->sleep_mutex);
    lock_give(&table->lock);
    if (deadline)
        pthread_cond_timedwait(&table->changed, &table->sleep_mutex,
                               &(struct timespec){(time_t)(deadline / SECOND), (long)(deadline % SECOND)});
    else
        pthread_cond_wait(&table->changed, &table->sleep_mutex);
    pthread_mutex_unlock(&table->sleep_mutex);
    lock_take(&table->lock);
    table->sleepers--;
}

void cushim_table_sleep(cushim_memtable *table) {
    sleep_until(table, 0);
}

static table_waiter **link_to_waiter(cushim_memtable *table, stream_key thread) {
    table_waiter **link = &table->waiters;
    while (*link && (*link)->thread != thread)
        link = &(*link)->next;
    return link;
}

bool cushim_table_expects_release(const table_call *call, bool on_stream) {
    const list_link *holds = &call->table->holds;
    for (const table_hold *hold = list_first(holds); hold; hold = list_after(holds, &hold->link))
        if ((hold->line || !on_stream) && hold->thread != call->thread &&
            !*link_to_waiter(call->table, hold->thread))
            return true;
    return false;
}

bool cushim_table_has_time(table_call *call) {
    if (call->table->timeout_milliseconds < 0)
        return true;
    uint64_t now = cushim_system_nanoseconds();
    if (!call->deadline)
        call->deadline = now + (uint64_t)call->table->timeout_milliseconds * 1000000;
    return now < call->deadline;
}

void cushim_table_await_release(const table_call *call) {
    cushim_memtable *table = call->table;
    table_waiter waiter = {call->thread, table->waiters};
    table->waiters = &waiter;
    sleep_until(table, call->deadline);
    table_waiter **link = link_to_waiter(table, call->thread);
    if (*link)
        *link = waiter.next;
}

cushim_status cushim_table_await_entry(table_call *call, const table_entry *entry, const table_hold *rival) {
    if (!rival || !rival->granted) {
        cushim_table_sleep(call->table);
        return CUSHIM_OK;
    }
    bool own = rival->thread == call->thread;
    bool hopeless = own || !cushim_table_expects_release(call, false);
    if (!hopeless && cushim_table_has_time(call)) {
        cushim_table_await_release(call);
        return CUSHIM_OK;
    }
    cushim_status status = cushim_fail(hopeless ? CUSHIM_ERROR_NOT_PERMITTED : CUSHIM_ERROR_TIMEOUT,
                                       call->name, "%s thread holds the array at %p for %s on %s",
                                       own ? "this" : "another", (void *)cushim_index_start(entry),
                                       rival->access & CUSHIM_ACCESS_WRITE ? "writing" : "reading",
                                       rival->line ? "a stream" : "the host");
    if (own)
        return cushim_add_detail(status, "release it first");
    if (hopeless)
        return cushim_add_detail(status, "waiting would deadlock: acquire the arrays together");
    return cushim_add_detail(status, "it was not released within %d ms", call->table->timeout_milliseconds);
}

cushim_status cushim_table_await_mark(const table_call *call, mark point) {
    cushim_memtable *table = call->table;
    CUevent event = cushim_mark_event(&table->lines, point);
    lock_give(&table->lock);
    cushim_status status = CALL(call->name, cuEventSynchronize, event);
    lock_take(&table->lock);
    if (status == CUSHIM_OK)
        cushim_mark_set_reached(&table->lines, point);
    return status;
}
