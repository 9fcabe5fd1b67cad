/* The unified address space: which allocation an address lies in, and how the mock gets at its bytes.
 * Device addresses lie where no process can map anything, so the host faults on them. */
#ifndef CUSHIM_MOCK_ADDRESS_H
#define CUSHIM_MOCK_ADDRESS_H

#include "check/shadow.h"
#include "storage.h"

typedef enum {
    REGION_DEVICE,
    REGION_GLOBAL,   /* a module's variable */
    REGION_POOLED,   /* stream-ordered */
    REGION_IMPORTED, /* by an IPC handle */
    REGION_RESERVED, /* addresses alone */
    REGION_MAPPED,   /* part of a reservation */
    REGION_MANAGED,  /* this and the next two have host addresses */
    REGION_PINNED,
    REGION_REGISTERED
} mock_region_kind;

typedef struct mock_region mock_region;
struct mock_region {
    mock_object object;
    mock_region_kind kind;
    CUdeviceptr start;
    size_t size;
    mock_storage *storage; /* null if RESERVED */
    int device;
    size_t charge; /* what it takes of the device's memory */
    unsigned flags;
    bool freed; /* by a call whose turn in its stream has not come */
    bool read_only;
    bool sync_memops;
    uint64_t buffer_id;
    mock_shadow shadow;
    struct mock_watch *watches; /* of the copies that read it, the latest first */
    /* What the module that made it must undo when its handle ends; may be null. */
    void (*on_retire)(mock_region *region);
    struct mock_advice *advice; /* managed memory's, by page; may be null */
    union {
        mock_pool *pool;
        struct {
            mock_ticket ticket;
            unsigned opens;
        } imported;
        struct {
            char *view; /* host pages that mirror its mappings */
        } reserved;
        struct {
            mock_object *physical;
            uint64_t readers, writers; /* a bit for each device */
        } mapped;
    };
};

static inline bool is_host_addressed(const mock_region *region) {
    return region->kind >= REGION_MANAGED;
}

/* A mapping's CUmemAccess_flags for a device. */
static inline unsigned mock_mapping_access(const mock_region *mapping, int device) {
    return (unsigned)((mapping->mapped.readers >> device & 1) | (mapping->mapped.writers >> device & 1) << 1);
}

enum { DEVICE_ALIGNMENT = 512, GRANULE = 2 << 20 };
#define DEVICE_SIZE_LIMIT ((size_t)1 << 40)

/* Takes over the storage, also on failure. The storage of a kind with host addresses gives the start; a
 * mapping starts at `place`; for the others `place` is an alignment, or 0. Returns null on failure. */
mock_region *mock_region_new(const mock_call *call, mock_context *context, int device, mock_region_kind kind,
                             mock_storage *storage, size_t size, CUdeviceptr place);
/* Device memory within the device's limit. */
mock_region *mock_region_allocate(const mock_call *call, mock_context *context, mock_region_kind kind,
                                  size_t size);

/* The allocation or reservation around an address, or null. */
mock_region *mock_region_outer(CUdeviceptr address);
/* The same, but within a reservation the mapping, if any. */
mock_region *mock_region_at(CUdeviceptr address);
/* A mapping or host-addressed region that overlaps the range, or null. */
mock_region *mock_region_overlapping(CUdeviceptr start, size_t size);
bool mock_is_device_address(CUdeviceptr address);
void mock_addresses_clear(void);

/* Takes from a device's memory, if there is that much left. */
bool mock_charge(int device, size_t bytes);

/* `height` rows of `width` bytes, `pitch` apart. */
typedef struct {
    mock_region *region; /* from mock_region_outer(); null for ordinary host memory */
    CUdeviceptr start;
    size_t width, height, pitch;
} mock_range;

static inline size_t range_extent(const mock_range *range) {
    return (range->height - 1) * range->pitch + range->width;
}

/* Whether all of a range that is not empty lies in its region, and `device` may read or write it. A
 * negative device stands for any. */
bool mock_range_fits(const mock_range *range, int device, bool write);

typedef enum { USE_READ, USE_UPDATE, USE_OVERWRITE } mock_use;

/* The host's view of a range that fitted, or null if it can no longer be had. */
char *mock_range_open(const mock_range *range, mock_use use);

#endif
