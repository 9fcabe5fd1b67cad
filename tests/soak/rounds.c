#include "soak.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 3 << 19, ARRAYS = 4, ARRAY_BYTES = 1 << 17 };

typedef struct {
    uint64_t seed;
    cushim_stream stream, other;
    cushim_event event;
    unsigned char *sent, *received, *pinned;
    size_t bytes;

    unsigned char *arrays[ARRAYS];
    unsigned char values[ARRAYS]; /* of every byte of each */
    cushim_memtable_entry *entries[ARRAYS];
} worker;

static void require_incremented(const worker *w, const unsigned char *result) {
    unsigned char difference = 0;
    for (size_t i = 0; i < w->bytes; i++)
        difference |= result[i] ^ (unsigned char)(w->sent[i] + 1);
    REQUIRE(difference == 0);
}

static void add_on_the_other_stream(const worker *w, cushim_ptr ptr) {
    OK(cushim_event_record(w->event, w->stream));
    OK(cushim_stream_wait_event(w->other, w->event));
    launch_add(ptr, w->bytes, w->other);
}

static void plain_round(worker *w) {
    CUSHIM_AUTO_STREAM stream = NULL;
    CUSHIM_AUTO_PTR ptr = 0;
    OK(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    OK(cushim_upload_new(&ptr, w->sent, w->bytes));
    launch_add(ptr, w->bytes, stream);
    cushim_rect rect = CUSHIM_RECT(.width = w->bytes / 4, .height = 4);
    OK(cushim_download_2d_async(w->received, ptr, &rect, stream));
    OK(cushim_stream_synchronize(stream));
    require_incremented(w, w->received);
}

static void note_arrival(cushim_stream stream, cushim_status status, void *arrived) {
    (void)stream;
    atomic_store((atomic_bool *)arrived, status == CUSHIM_OK);
}

static void stream_ordered_round(worker *w) {
    cushim_ptr ptr;
    atomic_bool arrived = false;
    memcpy(w->pinned, w->sent, w->bytes);
    OK(cushim_alloc_async(&ptr, w->bytes, w->stream));
    OK(cushim_upload_async(ptr, w->pinned, w->bytes, w->stream));
    add_on_the_other_stream(w, ptr);
    OK(cushim_download_async(w->pinned, ptr, w->bytes, w->other));
    OK(cushim_free_async(ptr, w->other));
    OK(cushim_stream_add_callback(w->other, note_arrival, &arrived));
    OK(cushim_stream_synchronize(w->other));
    REQUIRE(arrived);
    require_incremented(w, w->pinned);
}

static void managed_round(worker *w) {
    CUSHIM_AUTO_PTR ptr = 0;
    OK(cushim_managed_alloc(&ptr, w->bytes, CUSHIM_ATTACH_DEFAULT));
    memcpy(CUSHIM_TO_POINTER(char, ptr), w->sent, w->bytes);
    launch_add(ptr, w->bytes, w->stream);
    OK(cushim_stream_synchronize(w->stream));
    require_incremented(w, CUSHIM_TO_POINTER(unsigned char, ptr));
}

static void pool_and_copier_round(worker *w) {
    cushim_ptr ptr;
    OK(cushim_pool_alloc(pool, &ptr, w->bytes, w->stream));
    OK(cushim_copier_upload_async(copier, ptr, w->sent, w->bytes, w->stream));
    add_on_the_other_stream(w, ptr);
    OK(cushim_copier_download_async(copier, w->received, ptr, w->bytes, w->other));
    OK(cushim_pool_free(pool, ptr, w->other));
    OK(cushim_stream_synchronize(w->other));
    require_incremented(w, w->received);
}

static void require_array(const worker *w, size_t index) {
    const unsigned char *array = w->arrays[index];
    REQUIRE(array[0] == w->values[index] && memcmp(array, array + 1, ARRAY_BYTES - 1) == 0);
}

static void table_round(worker *w) {
    size_t index = random_below(&w->seed, ARRAYS);
    cushim_stream stream = random_below(&w->seed, 2) ? w->stream : w->other;
    cushim_ptr ptr;
    OK(cushim_memtable_acquire(w->entries[index], &ptr, CUSHIM_ACCESS_READ_WRITE, stream));
    launch_add(ptr, ARRAY_BYTES, stream);
    OK(cushim_memtable_release(w->entries[index], stream));
    w->values[index]++;

    index = random_below(&w->seed, ARRAYS);
    OK(cushim_memtable_acquire_host(w->entries[index], CUSHIM_ACCESS_READ));
    require_array(w, index);
    OK(cushim_memtable_release_host(w->entries[index]));
}

static void set_up(worker *w) {
    OK(cushim_stream_create(&w->stream, CUSHIM_STREAM_NON_BLOCKING));
    OK(cushim_stream_create(&w->other, 0));
    OK(cushim_event_create(&w->event, CUSHIM_EVENT_DISABLE_TIMING));
    OK(CUSHIM_HOST_ALLOC(unsigned char, &w->pinned, MOST_BYTES, 0));
    w->sent = malloc(MOST_BYTES);
    w->received = malloc(MOST_BYTES);
    REQUIRE(w->sent && w->received);
    for (size_t i = 0; i < ARRAYS; i++) {
        w->arrays[i] = calloc(ARRAY_BYTES, 1);
        OK(cushim_memtable_add(table, &w->entries[i], w->arrays[i], ARRAY_BYTES));
    }
}

static void tear_down(worker *w) {
    for (size_t i = 0; i < ARRAYS; i++) {
        OK(cushim_memtable_remove(w->entries[i], true));
        require_array(w, i);
        free(w->arrays[i]);
    }
    free(w->received);
    free(w->sent);
    OK(cushim_pool_forget_stream(pool, w->stream) | cushim_pool_forget_stream(pool, w->other));
    OK(cushim_host_free(w->pinned) | cushim_event_destroy(w->event));
    OK(cushim_stream_destroy(w->other) | cushim_stream_destroy(w->stream));
}

void *work(void *seed) {
    static void (*const kinds[])(worker *) = {plain_round, stream_ordered_round, managed_round,
                                              pool_and_copier_round, table_round};
    worker w = {.seed = *(uint64_t *)seed};
    set_up(&w);
    /* Every kind at least once, however slow the machine. */
    for (size_t done = 0; done < sizeof kinds / sizeof *kinds || !phase_is_over; done++, rounds++) {
        w.bytes = 8 * (1 + random_below(&w.seed, (MOST_BYTES / 8) >> random_below(&w.seed, 12)));
        for (size_t at = 0; at < w.bytes; at += 8)
            memcpy(w.sent + at, &(uint64_t){random_next(&w.seed)}, 8);
        kinds[done < sizeof kinds / sizeof *kinds ? done
                                                  : random_below(&w.seed, sizeof kinds / sizeof *kinds)](&w);
    }
    tear_down(&w);
    return NULL;
}
