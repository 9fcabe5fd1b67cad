#include "state.h"

#include "check/lifetime.h"

#include <stdarg.h>
#include <stdio.h>

mock_instance mock;
pthread_mutex_t mock_lock = PTHREAD_MUTEX_INITIALIZER;

mock_thread *mock_this_thread(void) {
    static _Thread_local mock_thread thread;
    static uint64_t threads_seen;
    if (thread.instance != mock.serial) {
        thread.instance = mock.serial;
        thread.number = ++threads_seen;
        thread.capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
        thread.depth = 0;
    }
    return &thread;
}

void mock_say(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    fprintf(stderr, "cushim mock: %s\n", text);
}

void mock_give_up_races(const char *reason) {
    mock_say("races are no longer checked: %s", reason);
    mock.checks &= ~(unsigned)CUSHIM_MOCK_CHECK_RACES;
}

CUresult mock_unmodelled(const mock_call *call, const char *what) {
    if (!mock.said[call->origin.slot])
        mock_say("%s: %s is not modelled", cushim_slot_name(call->origin.slot), what);
    mock.said[call->origin.slot] = true;
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* A handle is a serial number, a place in the table and a kind. Serial numbers run on from one instance
 * to the next, so a stale handle never names a new object. */
enum { KIND_BITS = 4, INDEX_BITS = 24, SERIAL_SHIFT = 4 + KIND_BITS + INDEX_BITS };

static struct {
    mock_object **objects;
    uint32_t *vacant;
    size_t count, vacant_count, capacity;
} table;
static uint32_t last_serial;

static size_t index_of(uintptr_t handle) {
    return handle >> (4 + KIND_BITS) & ((1U << INDEX_BITS) - 1);
}

static bool grow_table(void) {
    size_t capacity = table.capacity ? 2 * table.capacity : 64;
    mock_object **objects =
        capacity <= 1U << INDEX_BITS ? realloc(table.objects, capacity * sizeof(void *)) : NULL;
    if (!objects)
        return false;
    table.objects = objects;
    uint32_t *vacant = realloc(table.vacant, capacity * sizeof *vacant);
    if (!vacant)
        return false;
    table.vacant = vacant;
    table.capacity = capacity;
    return true;
}

bool mock_object_revive(const mock_call *call, mock_object *object) {
    if (!table.vacant_count && table.count == table.capacity && !grow_table())
        return false;
    size_t index = table.vacant_count ? table.vacant[--table.vacant_count] : table.count++;
    table.objects[index] = object;
    last_serial = last_serial % UINT32_MAX + 1;
    object->handle = (uintptr_t)last_serial << SERIAL_SHIFT | (index << KIND_BITS | object->class->kind) << 4;
    object->references++;
    object->origin = call->origin;
    object->excused = false;
    return true;
}

void *mock_object_new(const mock_call *call, const mock_class *class, size_t size, mock_context *context) {
    mock_object *object = calloc(1, size);
    if (!object)
        return NULL;
    object->class = class;
    if (!mock_object_revive(call, object)) {
        free(object);
        return NULL;
    }
    object->context = mock_hold(context);
    return object;
}

void *mock_object_find(const void *handle, mock_kind kind) {
    size_t index = index_of((uintptr_t)handle);
    mock_object *object = index < table.count ? table.objects[index] : NULL;
    if (object && object->handle == (uintptr_t)handle && object->class->kind == kind)
        return object;
    mock.missed = (uintptr_t)handle;
    return NULL;
}

void *mock_hold(void *object) {
    if (object)
        ((mock_object *)object)->references++;
    return object;
}

void mock_drop(void *any) {
    for (mock_object *object = any; object && --object->references == 0;) {
        mock_object *owner = (mock_object *)object->context;
        if (object->class->destroy)
            object->class->destroy(object);
        free(object);
        object = owner;
    }
}

void mock_object_retire(void *any) {
    mock_object *object = any;
    if (!object->handle)
        return;
    mock_note_end(object);
    size_t index = index_of(object->handle);
    table.objects[index] = NULL;
    table.vacant[table.vacant_count++] = (uint32_t)index;
    object->handle = 0;
    if (object->class->retire)
        object->class->retire(object);
    mock_drop(object);
}

mock_object *mock_object_next(size_t *at) {
    while (*at < table.count)
        if (table.objects[(*at)++])
            return table.objects[*at - 1];
    return NULL;
}

void mock_objects_sweep(const mock_context *context) {
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));)
        if (object->context == context)
            mock_object_retire(object);
}

void mock_objects_clear(void) {
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));)
        mock_object_retire(object);
    free(table.objects);
    free(table.vacant);
    memset(&table, 0, sizeof table);
}

void mock_fault(mock_context *context, CUresult fault) {
    if (!context->fault)
        context->fault = mock.devices[context->device].fault = fault;
}
