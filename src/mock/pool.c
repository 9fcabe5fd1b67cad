#include "pool.h"

#include "check/lifetime.h"
#include "entry.h"
#include "transfer.h"

/* A pool takes the device's memory in steps of this size, where that much is left. */
enum { POOL_STEP = 32 << 20 };

struct mock_pool {
    mock_object object;
    mock_pool *next;
    int device;
    uint64_t readers; /* a bit for each other device that may reach it */
    cuuint64_t used, used_high, reserved, reserved_high, threshold;
    int reuse[3];
};

static mock_pool *pools;

static bool trim(mock_pool *pool, size_t keep) {
    size_t needed = round_up(pool->used, POOL_STEP);
    size_t kept = smaller(pool->reserved,
                          round_up(smaller(keep > needed ? keep : needed, DEVICE_SIZE_LIMIT), POOL_STEP));
    bool released = kept < pool->reserved;
    mock.devices[pool->device].used -= pool->reserved - kept;
    pool->reserved = kept;
    return released;
}

CUresult mock_synchronized(CUresult result) {
    for (mock_pool *pool = pools; pool; pool = pool->next)
        trim(pool, pool->threshold);
    return result;
}

bool mock_pools_trim(int device) {
    bool released = false;
    for (mock_pool *pool = pools; pool; pool = pool->next)
        released |= pool->device == device && trim(pool, 0);
    return released;
}

static void destroy_pool(mock_object *object) {
    mock_pool *pool = (mock_pool *)object;
    trim(pool, 0);
    mock_pool **link = &pools;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
}

static mock_pool *new_pool(const mock_call *call, int device) {
    static const mock_class class = {.kind = KIND_POOL, .destroy = destroy_pool};
    mock_pool *pool = mock_object_new(call, &class, sizeof *pool, NULL);
    if (!pool)
        return NULL;
    *pool = (mock_pool){.object = pool->object, .next = pools, .device = device, .reuse = {1, 1, 1}};
    return pools = pool;
}

static CUresult pool_of_device(const mock_call *call, CUdevice ordinal, bool current, mock_pool **out) {
    PASS_ON(check_device(ordinal));
    mock_device *device = &mock.devices[ordinal];
    if (!device->default_pool && (device->default_pool = new_pool(call, ordinal)))
        device->default_pool->object.excused = true;
    *out = current && device->current_pool ? device->current_pool : device->default_pool;
    return *out ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

ENTRY(cuDeviceGetDefaultMemPool, DRIVER, CUmemoryPool *out, CUdevice device) {
    mock_pool *pool;
    PASS_ON(pool_of_device(call, device, false, &pool));
    return GIVE(out, HANDLE(pool));
}

ENTRY(cuDeviceGetMemPool, DRIVER, CUmemoryPool *out, CUdevice device) {
    mock_pool *pool;
    PASS_ON(pool_of_device(call, device, true, &pool));
    return GIVE(out, HANDLE(pool));
}

ENTRY(cuDeviceSetMemPool, DRIVER, CUdevice device, CUmemoryPool handle) {
    PASS_ON(check_device(device));
    mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool && pool->device == device);
    mock.devices[device].current_pool = pool;
    return CUDA_SUCCESS;
}

ENTRY(cuMemPoolCreate, DRIVER, CUmemoryPool *out, const CUmemPoolProps *properties) {
    VALID(out && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
          properties->location.type);
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return mock_unmodelled(call, "a pool on the host");
#if CUDA_VERSION >= 12020
    if (properties->maxSize)
        return mock_unmodelled(call, "a pool's maximum size");
#endif
    PASS_ON(check_device(properties->location.id));
    mock_pool *pool = new_pool(call, properties->location.id);
    FAIL_IF(!pool, OUT_OF_MEMORY);
    return GIVE(out, HANDLE(pool));
}

ENTRY(cuMemPoolDestroy, DRIVER, CUmemoryPool handle) {
    mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool && pool != mock.devices[pool->device].default_pool);
    if (mock.devices[pool->device].current_pool == pool)
        mock.devices[pool->device].current_pool = NULL;
    mock_object_retire(pool);
    return CUDA_SUCCESS;
}

ENTRY(cuMemPoolTrimTo, DRIVER, CUmemoryPool handle, size_t keep) {
    mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool);
    trim(pool, keep);
    return CUDA_SUCCESS;
}

ENTRY(cuMemPoolGetAttribute, DRIVER, CUmemoryPool handle, CUmemPool_attribute attribute, void *out) {
    const mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool && attribute >= 1 && attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH);
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        return GIVE((int *)out, pool->reuse[attribute - 1]);
    cuuint64_t sizes[] = {pool->threshold, pool->reserved, pool->reserved_high, pool->used, pool->used_high};
    return GIVE((cuuint64_t *)out, sizes[attribute - CU_MEMPOOL_ATTR_RELEASE_THRESHOLD]);
}

ENTRY(cuMemPoolSetAttribute, DRIVER, CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool && value && attribute >= 1);
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->reuse[attribute - 1] = *(int *)value != 0;
    else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->threshold = *(cuuint64_t *)value;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH && *(cuuint64_t *)value == 0)
        pool->reserved_high = pool->reserved;
    else if (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH && *(cuuint64_t *)value == 0)
        pool->used_high = pool->used;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

ENTRY(cuMemPoolSetAccess, DRIVER, CUmemoryPool handle, const CUmemAccessDesc *list, size_t count) {
    mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool && list);
    uint64_t readers = pool->readers;
    for (const CUmemAccessDesc *item = list; item < list + count; item++) {
        VALID(item->location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
              item->flags != CU_MEM_ACCESS_FLAGS_PROT_READ);
        PASS_ON(check_device(item->location.id));
        uint64_t bit = (uint64_t)1 << item->location.id;
        readers = item->flags ? readers | bit : readers & ~bit;
    }
    pool->readers = readers;
    return CUDA_SUCCESS;
}

bool mock_pool_is_open_to(const mock_pool *pool, int device) {
    return device == pool->device || (pool->readers >> device & 1);
}

ENTRY(cuMemPoolGetAccess, DRIVER, CUmemAccess_flags *out, CUmemoryPool handle, CUmemLocation *location) {
    const mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool && location && location->type == CU_MEM_LOCATION_TYPE_DEVICE);
    PASS_ON(check_device(location->id));
    return GIVE(out, mock_pool_is_open_to(pool, location->id) ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                              : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

static bool reserve(mock_pool *pool, size_t used) {
    size_t steps[] = {round_up(used, POOL_STEP), used};
    for (int i = 0; i < 2 && used > pool->reserved; i++)
        if (mock_charge(pool->device, steps[i] - pool->reserved))
            pool->reserved = steps[i];
    return used <= pool->reserved;
}

static void retire_pooled(mock_region *region) {
    if (!region->freed)
        region->pool->used -= region->size;
    mock_drop(region->pool);
}

/* An allocation or a free, in its stream. */
typedef struct {
    mock_op op;
    mock_range whole;
} region_op;

static void run_allocate(mock_op *op) {
    mock_note_access(op, &((region_op *)op)->whole, ACTION_ALLOCATE);
}

static void run_free(mock_op *op) {
    mock_note_access(op, &((region_op *)op)->whole, ACTION_FREE);
    mock_object_retire(((region_op *)op)->whole.region);
}

static void release_region(mock_op *op) {
    mock_drop(((region_op *)op)->whole.region);
}

static region_op *new_op(const mock_call *call, const mock_op_type *type, mock_region *region) {
    region_op *op = mock_op_new(call, type, sizeof *op);
    if (op)
        op->whole = mock_whole(mock_hold(region));
    return op;
}

static CUresult allocate(mock_call *call, CUdeviceptr *out, size_t bytes, mock_pool *pool) {
    static const mock_op_type type = {.run = run_allocate, .release = release_region};
    PASS_ON(GIVE(out, 0));
    if (bytes == 0)
        return CUDA_SUCCESS;
    FAIL_IF(bytes > DEVICE_SIZE_LIMIT, OUT_OF_MEMORY);
    size_t used = pool->used + bytes;
    FAIL_IF(!reserve(pool, used) && !(mock_pools_trim(pool->device) && reserve(pool, used)), OUT_OF_MEMORY);
    mock_region *region =
        mock_region_new(call, NULL, pool->device, REGION_POOLED, mock_storage_on_device(bytes), bytes, 0);
    FAIL_IF(!region, OUT_OF_MEMORY);
    region->pool = mock_hold(pool);
    region->on_retire = retire_pooled;
    pool->used = used;
    pool->used_high = used > pool->used_high ? used : pool->used_high;
    pool->reserved_high = pool->reserved > pool->reserved_high ? pool->reserved : pool->reserved_high;
    *out = region->start;
    return mock_submit(call, new_op(call, &type, region));
}

ENTRY(cuMemAllocAsync, DRIVER, CUdeviceptr *out, size_t bytes, CUstream stream) {
    mock_pool *pool;
    PASS_ON(mock_use_stream(call, stream));
    PASS_ON(pool_of_device(call, call->stream->object.context->device, true, &pool));
    return allocate(call, out, bytes, pool);
}

ENTRY(cuMemAllocFromPoolAsync, DRIVER, CUdeviceptr *out, size_t bytes, CUmemoryPool handle, CUstream stream) {
    PASS_ON(mock_use_stream(call, stream));
    mock_pool *pool = mock_object_find(handle, KIND_POOL);
    VALID(pool);
    return allocate(call, out, bytes, pool);
}

ENTRY(cuMemFreeAsync, DRIVER, CUdeviceptr address, CUstream stream) {
    static const mock_op_type type = {.run = run_free, .release = release_region, .runs_after_fault = true};
    PASS_ON(mock_use_stream(call, stream));
    if (!address)
        return CUDA_SUCCESS;
    mock_region *region = mock_region_usable(address);
    VALID(region && region->start == address);
    FAIL_IF(region->kind == REGION_MANAGED, NOT_SUPPORTED);
    VALID(region->kind == REGION_POOLED || region->kind == REGION_DEVICE);
    region_op *op = new_op(call, &type, region);
    FAIL_IF(!op, OUT_OF_MEMORY);
    mock_note_end(&region->object);
    region->freed = true;
    if (region->kind == REGION_POOLED)
        region->pool->used -= region->size;
    return mock_submit(call, op);
}
