#include "lifetime.h"

#include "mock/address.h"
#include "mock/engine.h"

#include <inttypes.h>

typedef struct {
    const char *noun;
    const char *release; /* null if it is not the program's to release */
} species;

static species species_of(const mock_object *object) {
    static const species regions[] = {[REGION_DEVICE] = {"device memory", "cuMemFree"},
                                      [REGION_GLOBAL] = {"a module's variable", NULL},
                                      [REGION_POOLED] = {"stream-ordered memory", "cuMemFreeAsync"},
                                      [REGION_IMPORTED] = {"an IPC mapping", "cuIpcCloseMemHandle"},
                                      [REGION_RESERVED] = {"a range of addresses", "cuMemAddressFree"},
                                      [REGION_MAPPED] = {"a mapping", "cuMemUnmap"},
                                      [REGION_MANAGED] = {"managed memory", "cuMemFree"},
                                      [REGION_PINNED] = {"pinned memory", "cuMemFreeHost"},
                                      [REGION_REGISTERED] = {"registered memory", "cuMemHostUnregister"}};
    static const species others[] = {[KIND_CONTEXT] = {"a context", "cuCtxDestroy"},
                                     [KIND_STREAM] = {"a stream", "cuStreamDestroy"},
                                     [KIND_EVENT] = {"an event", "cuEventDestroy"},
                                     [KIND_POOL] = {"a memory pool", "cuMemPoolDestroy"},
                                     [KIND_PHYSICAL] = {"a physical allocation", "cuMemRelease"},
                                     [KIND_MODULE] = {"a module", "cuModuleUnload"},
                                     [KIND_FUNCTION] = {"a module's function", NULL},
                                     [KIND_LINK] = {"a linker state", "cuLinkDestroy"}};
    return object->class->kind == KIND_REGION ? regions[((const mock_region *)object)->kind]
                                              : others[object->class->kind];
}

static const mock_region *as_region(const mock_object *object) {
    return object->class->kind == KIND_REGION ? (const mock_region *)object : NULL;
}

/* In a dead context every release fails. */
static bool can_be_released(const mock_object *object) {
    const mock_region *region = as_region(object);
    if (region && (region->freed || (region->kind == REGION_POOLED && mock.devices[region->device].fault)))
        return false;
    return !object->excused && species_of(object).release && !(object->context && object->context->fault);
}

static mock_party creator_of(const mock_origin *origin, bool is_memory) {
    return mock_party_of(is_memory ? ACTION_ALLOCATE : ACTION_CREATE, origin, 0);
}

static void report_leak(const mock_object *object, bool swept) {
    const mock_region *region = as_region(object);
    char summary[128];
    char remedy[128];
    snprintf(summary, sizeof summary, "%s was %s", species_of(object).noun,
             swept ? "not released before its context ended" : "never released");
    snprintf(remedy, sizeof remedy, "call %s on it", species_of(object).release);
    mock_report(&(mock_draft){
        .kind = CUSHIM_MOCK_FINDING_LEAK,
        .summary = summary,
        .remedy = remedy,
        .place = region ? (mock_place){region->start, region->size, 0, region->size} : (mock_place){0},
        .party_count = 1 + swept,
        .parties = {creator_of(&object->origin, region), mock_party_of(ACTION_DESTROY, &mock.origin, 0)}});
}

void mock_find_leaks(const mock_context *context) {
    mock_object *object;
    for (size_t at = 0; mock_checks(CUSHIM_MOCK_CHECK_LEAKS) && (object = mock_object_next(&at));)
        if ((!context || object->context == context) && can_be_released(object)) {
            report_leak(object, context);
            object->excused = true;
        }
}

void mock_excuse(uintptr_t subject) {
    mock_object *object;
    for (size_t at = 0; (object = mock_object_next(&at));) {
        const mock_region *region = as_region(object);
        if (region ? subject - region->start < region->size : subject == object->handle)
            object->excused = true;
    }
}

enum { GRAVE_COUNT = 4096 };

typedef struct {
    uintptr_t start; /* a handle, or an address */
    size_t size;     /* 0 for a handle */
    const char *noun;
    mock_origin created, ended;
} grave;

static grave graves[GRAVE_COUNT];
static size_t grave_count;

void mock_note_end(const mock_object *object) {
    const mock_region *region = as_region(object);
    if (mock_checks(CUSHIM_MOCK_CHECK_HANDLES) && !(region && region->freed))
        graves[grave_count++ % GRAVE_COUNT] =
            (grave){region ? region->start : object->handle, region ? region->size : 0,
                    species_of(object).noun, object->origin, mock.origin};
}

static const grave *grave_of(uintptr_t subject) {
    for (size_t age = 1; age <= smaller(grave_count, GRAVE_COUNT); age++) {
        const grave *found = &graves[(grave_count - age) % GRAVE_COUNT];
        if (subject == found->start || subject - found->start < found->size)
            return found;
    }
    return NULL;
}

/* These are how a program asks whether something is still there. */
static bool only_asks(unsigned slot) {
    static const char *const prefixes[] = {"cuCtxGet", "cuMemGet", "cuMemHostGet", "cuPointerGet"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(cushim_slot_name(slot), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void mock_note_miss(uintptr_t subject, const mock_origin *origin, uintptr_t stream) {
    const grave *found = subject && !only_asks(origin->slot) ? grave_of(subject) : NULL;
    /* Host addresses that were released may be ordinary memory now, which a copy may use. */
    if (!found || (found->size && !mock_is_device_address(subject) && stream && !origin->kernel &&
                   mock_host_can_access(subject, 1, false)))
        return;
    char summary[128];
    char remedy[256];
    bool twice = origin->slot == found->ended.slot;
    snprintf(summary, sizeof summary, "%s at 0x%" PRIxPTR " was %s", found->noun, found->start,
             twice ? "released twice" : "used after it was released");
    if (twice)
        snprintf(remedy, sizeof remedy, "release it once, and then forget it");
    else
        snprintf(remedy, sizeof remedy, "call %s only after %s%s", cushim_slot_name(found->ended.slot),
                 origin->kernel ? "the kernel has finished, or behind an event that follows "
                                : "the last use, ",
                 cushim_slot_name(origin->slot));
    mock_report(&(mock_draft){
        .kind = CUSHIM_MOCK_FINDING_USE_AFTER_DESTROY,
        .summary = summary,
        .remedy = remedy,
        .place = found->size ? (mock_place){found->start, found->size, subject - found->start, 0}
                             : (mock_place){0},
        .party_count = 3,
        .parties = {mock_party_of(ACTION_USE, origin, stream),
                    mock_party_of(found->size ? ACTION_FREE : ACTION_DESTROY, &found->ended, 0),
                    creator_of(&found->created, found->size)}});
}

void mock_lifetimes_clear(void) {
    grave_count = 0;
}
