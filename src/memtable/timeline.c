#include "timeline.h"

#include <stdlib.h>

/* Up to this many timelines a new stream gets a new one. Beyond, it takes over one that has run out. */
enum { KEPT = OWN_STREAMS + 16, LIMIT = 1 << INDEX_BITS };

CUevent cushim_mark_event(const timelines *set, mark point) {
    const timeline *line = set->all[index_of(point)];
    uint64_t number = point >> INDEX_BITS;
    return line->events[(line->recorded - number < RING ? number : line->recorded + 1) % RING];
}

void cushim_mark_set_reached(timelines *set, mark point) {
    if (!is_reached(set, point))
        set->all[index_of(point)]->reached = point >> INDEX_BITS;
}

bool cushim_mark_poll(timelines *set, mark point) {
    if (!is_reached(set, point) && DRIVER(cuEventQuery)(cushim_mark_event(set, point)) == CUDA_SUCCESS)
        cushim_mark_set_reached(set, point);
    return is_reached(set, point);
}

cushim_status cushim_timeline_add_event(const char *call, CUevent *slot) {
    CUevent made;
    TRY(CALL(call, cuEventCreate, &made, CU_EVENT_DISABLE_TIMING));
    *slot = made;
    return CUSHIM_OK;
}

static cushim_status wait_for(const char *call, const timelines *set, timeline *line, mark point) {
    if (is_reached(set, point))
        return CUSHIM_OK;
    TRY(CALL(call, cuStreamWaitEvent, stream_behind(line->key), cushim_mark_event(set, point), 0));
    line->followed[index_of(point) % FOLLOWED] = point;
    return CUSHIM_OK;
}

cushim_status cushim_timeline_follow(const char *call, const timelines *set, timeline *line, mark point) {
    return is_past(set, line, point) ? CUSHIM_OK : wait_for(call, set, line, point);
}

static cushim_status append(const char *call, timelines *set, timeline **out) {
    if (set->count == LIMIT) {
        cushim_fail(CUSHIM_ERROR_NOT_SUPPORTED, call, "over %d streams have work on the table's arrays",
                    LIMIT - OWN_STREAMS);
        return CUSHIM_ERROR_NOT_SUPPORTED;
    }
    if (set->count == set->capacity) {
        timeline **all = realloc(set->all, (2 * set->capacity + KEPT) * sizeof(void *));
        if (!all)
            return out_of_host_memory(call);
        set->all = all;
        set->capacity = 2 * set->capacity + KEPT;
    }
    if (!(*out = calloc(1, sizeof **out)))
        return out_of_host_memory(call);
    (*out)->index = set->count;
    set->all[set->count++] = *out;
    return CUSHIM_OK;
}

/* Its numbers run on, so the marks of its last stream stay reached. */
static timeline *find_unused(timelines *set) {
    for (unsigned tries = OWN_STREAMS; set->count >= KEPT && tries < set->count; tries++) {
        timeline *line = set->all[OWN_STREAMS + set->next_to_reuse++ % (set->count - OWN_STREAMS)];
        if (!line->holds && cushim_mark_poll(set, latest(line)))
            return line;
    }
    return NULL;
}

/* A handle may now be another stream's than before. That one carries on where the last has left off. */
static cushim_status adopt(const char *call, timelines *set, timeline **line, const context_home *home,
                           stream_key key) {
    TRY(cushim_home_check_stream(call, home, stream_behind(key)));
    if (!*line && !(*line = find_unused(set)))
        TRY(append(call, set, line));
    (*line)->key = key;
    memset((*line)->followed, 0, sizeof(*line)->followed);
    return wait_for(call, set, *line, latest(*line));
}

cushim_status cushim_timeline_of(const char *call, timelines *set, timeline **out, const context_home *home,
                                 stream_key key) {
    timeline *line = timeline_find(set, key);
    unsigned long long id = 0;
    if (is_created(key) && home->has_ids)
        TRY(CALL(call, cuStreamGetId, stream_behind(key), &id));
    if (!line || line->id != id || (is_created(key) && !home->has_ids)) {
        TRY(adopt(call, set, &line, home, key));
        line->id = id;
    }
    *out = line;
    return CUSHIM_OK;
}

cushim_status cushim_timelines_open(const char *call, timelines *set) {
    for (int i = 0; i < OWN_STREAMS; i++) {
        timeline *line;
        CUstream stream;
        TRY(append(call, set, &line));
        TRY(CALL(call, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
        line->key = key_of(stream);
    }
    return CUSHIM_OK;
}

void cushim_timelines_close(timelines *set, bool alive) {
    for (unsigned i = 0; i < set->count; i++) {
        timeline *line = set->all[i];
        for (int slot = 0; alive && slot < RING; slot++)
            if (line->events[slot])
                DRIVER(cuEventDestroy_v2)(line->events[slot]);
        if (alive && i < OWN_STREAMS && line->key)
            DRIVER(cuStreamDestroy_v2)(stream_behind(line->key));
        free(line);
    }
    free(set->all);
}
