#include "batch_check.h"

#include "batch_sort.h"
#include "inspect.h"
#include "os/platform.h"
#include "tuning.h"

#include <stdlib.h>

enum { REMEMBERED_RANGES = 8, REMEMBERED_GRANULES = 256, SPAN_COUNT = 8 };

/* The driver's allocations lie in address ranges that it has reserved, and those are made of whole granules:
 * 2 MiB, or on Windows at least the system's 64 KiB. So a granule with any ordinary memory has no allocation
 * of the driver. It may have registered memory, which the CPU can copy just as well. */
enum { GRANULE_SHIFT = BY_SYSTEM(21, 16) };

/* Pieces of ordinary memory within the same 256 MiB are checked for being mapped by one system call. */
enum { SPAN_SHIFT = 28 };

/* An allocation, or one mapping of a reserved range. */
typedef struct {
    cushim_ptr start;
    size_t bytes;
    pointer_attributes found;
} known_range;

typedef struct {
    known_range ranges[REMEMBERED_RANGES];
    size_t added;
} range_cache;

typedef struct {
    uintptr_t start;
    uintptr_t end;
} host_span;

typedef struct {
    const cushim_copier *copier;
    copy_batch *batch;
    size_t index;   /* of the piece that is being checked */
    bool is_sorted; /* the pieces now come by their address */
    range_cache on_device;
    range_cache on_host;
    uintptr_t *ordinary_granules; /* a hash table of their keys, or null if every piece is asked about */
    host_span spans[SPAN_COUNT];
    size_t spans_added;
    bool has_hole; /* some span is not all mapped, though each of its pieces may be */
} batch_checker;

static const char *name_of_side(const copy_batch *batch, bool on_host) {
    return on_host == batch->common.upload ? "src" : "dst";
}

static cushim_ptr address_on_side(const copy_batch *batch, size_t index, bool on_host) {
    return on_host ? (uintptr_t)batch->host[index] : batch->device[index];
}

COLD static cushim_status refuse_piece(const copy_batch *batch, size_t index, bool on_host,
                                       const char *problem) {
    return cushim_fail(CUSHIM_ERROR_INVALID_VALUE, batch->common.call,
                       "piece %zu: `%s[%zu]` (0x%llx, %zu bytes) %s", index, name_of_side(batch, on_host),
                       index, address_on_side(batch, index, on_host), batch->bytes[index], problem);
}

cushim_status cushim_batch_check_numbers(const copy_batch *batch, size_t index) {
    size_t bytes = batch->bytes[index];
    if (UNLIKELY(!batch->device[index] || !batch->host[index]))
        return refuse_piece(batch, index, !batch->host[index], "is null");
    if (UNLIKELY(is_oversized(bytes) || bytes > UINTPTR_MAX - (uintptr_t)batch->host[index]))
        return refuse_piece(batch, index, true, "reaches beyond the address space");
    return CUSHIM_OK;
}

/* Memory that the driver knows */

static const known_range *remembered_range(const range_cache *cache, cushim_ptr address) {
    for (size_t age = 1; age <= MIN(cache->added, REMEMBERED_RANGES); age++) {
        const known_range *range = &cache->ranges[(cache->added - age) % REMEMBERED_RANGES];
        if (address - range->start < range->bytes)
            return range;
    }
    return NULL;
}

/* `*out` is null if the driver has no memory at this address. */
static cushim_status find_range(const char *call, range_cache *cache, const known_range **out,
                                cushim_ptr address) {
    *out = remembered_range(cache, address);
    if (*out)
        return CUSHIM_OK;
    pointer_attributes found = cushim_inspect_address(address);
    TRY(checked(call, SLOT_cuPointerGetAttributes, found.result));
    if (!found.type)
        return CUSHIM_OK;
    known_range range = {found.start, found.bytes, found};
    if (!found.context)
        TRY(CALL(call, cuMemGetAddressRange_v2, &range.start, &range.bytes, address));
    if (address - range.start >= range.bytes)
        return CUSHIM_OK;
    known_range *kept = &cache->ranges[cache->added++ % REMEMBERED_RANGES];
    *kept = range;
    *out = kept;
    return CUSHIM_OK;
}

/* Where one side of a piece lies. */
typedef struct {
    bool known;     /* the driver has memory at its start */
    bool inside;    /* of one allocation, or of the mappings of one reserved range */
    bool forbidden; /* some of it is mapped for this device without the access that the copy needs */
    bool is_pinned; /* and the CPU may use it as the copy would */
    bool kernel_reaches;
    const known_range *last_range;
} placement;

static cushim_status place_side(batch_checker *checker, placement *out, bool on_host) {
    const copy_batch *batch = checker->batch;
    const cushim_copier *copier = checker->copier;
    range_cache *cache = on_host ? &checker->on_host : &checker->on_device;
    cushim_ptr start = address_on_side(batch, checker->index, on_host);
    size_t bytes = batch->bytes[checker->index];
    bool write = on_host != batch->common.upload;
    *out = (placement){.kernel_reaches = true};
    /* An ordinary allocation needs one pass. A reserved range needs one for each mapping that the piece is
     * in. */
    for (cushim_ptr at = start; at - start < bytes;) {
        const known_range *range;
        TRY(find_range(batch->common.call, cache, &range, at));
        if (!range)
            return CUSHIM_OK;
        const pointer_attributes *found = &range->found;
        bool own = is_own_device_memory(found, copier->owner.context, copier->device);
        bool allowed = attributes_allow(found, write);
        out->known = true;
        out->last_range = range;
        out->forbidden |= !allowed && (own || found->access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ);
        out->is_pinned = allowed && found->type == CU_MEMORYTYPE_HOST && !found->managed && found->context;
        out->kernel_reaches &= own;
        if (bytes > found->start + found->bytes - start)
            return CUSHIM_OK;
        at = range->start + range->bytes;
    }
    out->inside = true;
    return CUSHIM_OK;
}

static cushim_status judge_side(const batch_checker *checker, placement side, bool on_host) {
    if (UNLIKELY(!side.inside))
        return refuse_piece(checker->batch, checker->index, on_host,
                            side.known ? "runs past the end of its allocation" : "is in no allocation");
    if (UNLIKELY(side.forbidden))
        return refuse_piece(checker->batch, checker->index, on_host,
                            "is in memory that does not allow this access");
    return CUSHIM_OK;
}

/* Ordinary memory */

static uintptr_t granule_key(uintptr_t host) {
    return (host >> GRANULE_SHIFT) + 1;
}

static bool is_in_ordinary_granule(const uintptr_t *granules, uintptr_t host) {
    return granules && granules[granule_key(host) % REMEMBERED_GRANULES] == granule_key(host);
}

static void check_span(batch_checker *checker, const host_span *span) {
    checker->has_hole =
        checker->has_hole || !cushim_os_is_mapped((void *)span->start, span->end - span->start);
}

static bool belongs_to_span(const host_span *span, uintptr_t start) {
    return span->start >> SPAN_SHIFT == start >> SPAN_SHIFT;
}

static void widen_span(host_span *span, uintptr_t start, size_t bytes) {
    *span = (host_span){MIN(span->start, start), MAX(span->end, start + bytes)};
}

static host_span *add_to_span(batch_checker *checker, uintptr_t start, size_t bytes) {
    for (size_t i = 0; i < MIN(checker->spans_added, SPAN_COUNT); i++) {
        host_span *span = &checker->spans[i];
        if (belongs_to_span(span, start)) {
            widen_span(span, start, bytes);
            return span;
        }
    }
    host_span *span = &checker->spans[checker->spans_added % SPAN_COUNT];
    if (checker->spans_added++ >= SPAN_COUNT)
        check_span(checker, span);
    *span = (host_span){start, start + bytes};
    return span;
}

/* Refuses the first of the pieces before `index` that is ordinary memory and not all mapped. */
static cushim_status check_mapped(batch_checker *checker) {
    const copy_batch *batch = checker->batch;
    for (size_t i = 0; i < MIN(checker->spans_added, SPAN_COUNT); i++)
        check_span(checker, &checker->spans[i]);
    for (size_t i = 0; i < checker->index && checker->has_hole; i++)
        if (batch->kinds[i] & PIECE_ORDINARY && !cushim_os_is_mapped(batch->host[i], batch->bytes[i]))
            return refuse_piece(batch, i, true, "is not all mapped");
    return CUSHIM_OK;
}

/* Each piece */

static cushim_status check_host_side(batch_checker *checker, unsigned *kind) {
    const void *host = checker->batch->host[checker->index];
    uintptr_t *granules = checker->ordinary_granules;
    *kind = PIECE_ORDINARY;
    if (is_in_ordinary_granule(granules, (uintptr_t)host))
        return CUSHIM_OK;
    placement side = {0};
    if (remembered_range(&checker->on_host, (uintptr_t)host) || !cushim_inspect_is_ordinary(host))
        TRY(place_side(checker, &side, true));
    if (!side.known) {
        if (granules)
            granules[granule_key((uintptr_t)host) % REMEMBERED_GRANULES] = granule_key((uintptr_t)host);
        return CUSHIM_OK;
    }
    transfer piece = batch_piece(checker->batch, checker->index);
    if (!side.inside && cushim_inspect_is_partly_registered(&piece))
        return CUSHIM_OK;
    *kind = side.is_pinned ? PIECE_PINNED : PIECE_OTHER;
    return judge_side(checker, side, true);
}

/* Most pieces are like the one before: packable, in the same range on the device, and in a granule and a span
 * of ordinary memory that are known. This checks a run of those after the current piece, and ends on the
 * last. */
static void check_like_pieces(batch_checker *checker, const known_range *range, host_span *span) {
    copy_batch *batch = checker->batch;
    const copy_batch given = *batch;
    const uintptr_t *granules = checker->ordinary_granules;
    cushim_ptr range_start = range->start;
    size_t range_bytes = range->bytes;
    host_span widened = *span;
    size_t total = 0;
    size_t index = checker->index + 1;
    for (; index < given.count; index++) {
        size_t bytes = given.bytes[index];
        cushim_ptr offset = given.device[index] - range_start;
        uintptr_t host = (uintptr_t)given.host[index];
        if (bytes == 0 || bytes >= UNPACKED_BYTES || offset >= range_bytes || bytes > range_bytes - offset ||
            !is_in_ordinary_granule(granules, host) || !belongs_to_span(&widened, host))
            break;
        widen_span(&widened, host, bytes);
        given.kinds[index] = PIECE_ORDINARY | PIECE_PACKABLE;
        total += bytes;
    }
    size_t count = index - checker->index - 1;
    *span = widened;
    batch->piece_count += count;
    batch->packable_count += count;
    batch->packable_bytes += total;
    checker->index += count;
}

static cushim_status check_piece(batch_checker *checker) {
    copy_batch *batch = checker->batch;
    size_t index = checker->index;
    size_t bytes = batch->bytes[index];
    batch->kinds[index] = 0;
    if (bytes == 0)
        return CUSHIM_OK;
    TRY(cushim_batch_check_numbers(batch, index));
    placement device;
    TRY(place_side(checker, &device, false));
    /* Memory that a capture has allocated does not exist until its graph is launched. */
    if (device.known || !is_being_captured(batch->common.stream))
        TRY(judge_side(checker, device, false));
    unsigned kind;
    TRY(check_host_side(checker, &kind));

    host_span *span =
        kind == PIECE_ORDINARY ? add_to_span(checker, (uintptr_t)batch->host[index], bytes) : NULL;
    batch->has_ordinary |= kind == PIECE_ORDINARY;
    bool is_small = kind == PIECE_ORDINARY ? bytes < UNPACKED_BYTES
                                           : kind == PIECE_PINNED && bytes <= PACKED_PINNED_BYTES;
    if (is_small && device.inside && device.kernel_reaches) {
        kind |= PIECE_PACKABLE;
        batch->packable_count++;
        batch->packable_bytes += bytes;
    }
    batch->kinds[index] = (unsigned char)kind;
    batch->piece_count++;
    if (span && kind & PIECE_PACKABLE && !checker->is_sorted)
        check_like_pieces(checker, device.last_range, span);
    return CUSHIM_OK;
}

/* These two leave `index` at the first wrong piece, or at the batch's end. */

static cushim_status check_by_address(batch_checker *checker, const size_t *order) {
    size_t first_wrong = checker->batch->count;
    size_t count = first_wrong - checker->index;
    cushim_status status = CUSHIM_OK;
    checker->is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        checker->index = order[i];
        cushim_status found = order[i] < first_wrong ? check_piece(checker) : CUSHIM_OK;
        if (found != CUSHIM_OK) {
            status = found;
            first_wrong = order[i];
        }
    }
    checker->index = first_wrong;
    return status;
}

static cushim_status check_pieces(batch_checker *checker) {
    const copy_batch *batch = checker->batch;
    for (bool may_sort = true; checker->index < batch->count; checker->index++) {
        if (may_sort && checker->on_device.added >= LOOKUPS_BEFORE_SORTING &&
            batch->count - checker->index >= MIN_SORTED_PIECES) {
            size_t *order = cushim_batch_sort(batch, checker->index);
            if (order) {
                cushim_status status = check_by_address(checker, order);
                free(order);
                return status;
            }
            may_sort = false;
        }
        TRY(check_piece(checker));
    }
    return CUSHIM_OK;
}

cushim_status cushim_batch_check(const cushim_copier *copier, copy_batch *batch, bool for_packing) {
    uintptr_t granules[REMEMBERED_GRANULES];
    batch_checker checker = {.copier = copier, .batch = batch};
    if (for_packing)
        checker.ordinary_granules = memset(granules, 0, sizeof granules);
    batch->has_ordinary = false;
    batch->piece_count = batch->packable_count = batch->packable_bytes = 0;
    cushim_status status = check_pieces(&checker);
    TRY(check_mapped(&checker));
    return status;
}
