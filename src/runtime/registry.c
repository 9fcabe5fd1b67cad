#include "registry.h"

#include "os/process.h"
#include "state.h"
#include "util/array.h"
#include "util/list.h"
#include "util/map.h"
#include "util/text.h"

#include <stdlib.h>

typedef struct symbol {
    struct symbol *next;      /* in its fatbin */
    struct symbol *duplicate; /* the next that is registered under the same address */
    rt_fatbin *fatbin;
    rt_symbol_kind kind;
    const void *host;
    const char *name;
    CUkernel _Atomic kernel; /* null until it is used */
    /* What host code finds in place of a managed variable while its fatbin is not loaded. */
    _Alignas(max_align_t) char placeholder[];
} symbol;

struct rt_fatbin {
    list_link link;
    const void *wrapper;
    symbol *symbols;
    CUlibrary _Atomic library;
    atomic_bool host_uses_managed, managed_is_ready;
    bool was_loaded_eagerly; /* or has failed to */
};

/* Guarded by rt_lock(). A fatbin's list of symbols is complete before anything in it can be used. */
static list_link fatbins = {&fatbins, &fatbins};
static hash_map symbols;
static bool lacked_memory;
/* The libraries of fatbins that have been removed. Unloading waits for the device, and removal is mostly part
 * of exit(), where later destructors may still use a managed variable. So they go when the next one is
 * loaded. */
static CUlibrary *unused_libraries;
static size_t unused_count, unused_capacity;

static map_key key_of(const void *host) {
    return cushim_key_number((uintptr_t)host);
}

rt_fatbin *rt_fatbin_add(const void *wrapper) {
    rt_fatbin *fatbin = calloc(1, sizeof *fatbin);
    rt_lock();
    lacked_memory |= !fatbin;
    if (fatbin) {
        fatbin->wrapper = wrapper;
        list_append(&fatbins, &fatbin->link);
    }
    rt_unlock();
    return fatbin;
}

/* Host code reads this pointer without a lock, and threads that load together all store the same value. */
static void point_at(const symbol *managed, void *memory) {
    void **pointer = (void **)managed->host;
    if (*pointer != memory)
        *pointer = memory;
}

/* Several files may instantiate one template kernel, and the linker gives them all one address. */
void rt_symbol_add(rt_fatbin *fatbin, rt_symbol_kind kind, const void *host, const char *name, size_t bytes) {
    symbol *added = fatbin ? calloc(1, sizeof *added + (kind == SYMBOL_MANAGED ? bytes : 0)) : NULL;
    rt_lock();
    symbol *first = cushim_map_get(&symbols, key_of(host));
    if (added && cushim_map_put(&symbols, key_of(host), first ? first : added)) {
        *added =
            (symbol){.next = fatbin->symbols, .fatbin = fatbin, .kind = kind, .host = host, .name = name};
        fatbin->symbols = added;
        /* Files are removed in reverse order, so the latest goes where it is found soonest. */
        if (first) {
            added->duplicate = first->duplicate;
            first->duplicate = added;
        } else if (kind == SYMBOL_MANAGED) {
            point_at(added, added->placeholder);
        }
    } else {
        lacked_memory = true;
        free(added);
    }
    rt_unlock();
}

static void remove_symbol(symbol *removed) {
    map_key key = key_of(removed->host);
    symbol *other = cushim_map_get(&symbols, key);
    if (other == removed) {
        cushim_map_remove(&symbols, key);
        if (removed->duplicate && !cushim_map_put(&symbols, key, removed->duplicate))
            lacked_memory = true;
    } else {
        while (other && other->duplicate != removed)
            other = other->duplicate;
        if (other)
            other->duplicate = removed->duplicate;
    }
    free(removed);
}

void rt_fatbin_remove(rt_fatbin *fatbin) {
    if (!fatbin)
        return;
    rt_lock();
    list_remove(&fatbin->link);
    while (fatbin->symbols) {
        symbol *first = fatbin->symbols;
        fatbin->symbols = first->next;
        remove_symbol(first);
    }
    if (symbols.count == 0)
        cushim_map_clear(&symbols);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    if (fatbin->library && ARRAY_RESERVE(unused_libraries, unused_capacity, unused_count + 1))
        unused_libraries[unused_count++] = fatbin->library;
    rt_unlock();
    free(fatbin);
}

/* A kernel's first launch may be under capture, which forbids unloading in any other mode. */
static void unload_library(CUlibrary library) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool is_relaxed = CALL_DRIVER(cuThreadExchangeStreamCaptureMode, &mode) == cudaSuccess;
    (void)CALL_DRIVER(cuLibraryUnload, library);
    if (is_relaxed)
        (void)CALL_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
}

static void unload_unused_libraries(void) {
    rt_lock();
    CUlibrary *libraries = unused_libraries;
    size_t count = unused_count;
    unused_libraries = NULL;
    unused_count = unused_capacity = 0;
    rt_unlock();
    for (size_t i = 0; i < count; i++)
        unload_library(libraries[i]);
    free(libraries);
}

/* Threads that come together each load the fatbin, and the first result is kept. */
static cudaError_t load(CUlibrary *out, rt_fatbin *fatbin) {
    *out = fatbin->library;
    if (*out)
        return cudaSuccess;
    unload_unused_libraries();
    CUlibrary loaded;
    PASS_ON(CALL_DRIVER(cuLibraryLoadData, &loaded, fatbin->wrapper, NULL, NULL, 0, NULL, NULL, 0));
    const cushim_annotations *annotations = rt_annotations();
    if (annotations)
        annotations->ignore_leak(loaded);
    if (atomic_compare_exchange_strong(&fatbin->library, out, loaded))
        *out = loaded;
    else
        unload_library(loaded);
    return cudaSuccess;
}

static cudaError_t point_at_managed_variables(rt_fatbin *fatbin) {
    CUlibrary library;
    PASS_ON(load(&library, fatbin));
    for (const symbol *each = fatbin->symbols; each; each = each->next) {
        void *memory;
        if (each->kind != SYMBOL_MANAGED)
            continue;
        cudaError_t result = CALL_DRIVER(cuLibraryGetManaged, as_address(&memory), NULL, library, each->name);
        if (result == cudaErrorSymbolNotFound) /* The linker drops variables that no kernel uses. */
            continue;
        PASS_ON(result);
        rt_lock();
        point_at(each, memory);
        rt_unlock();
    }
    fatbin->managed_is_ready = true;
    return cudaSuccess;
}

cudaError_t rt_fatbin_load_managed(rt_fatbin *fatbin) {
    FAIL_IF(!fatbin, MemoryAllocation);
    fatbin->host_uses_managed = true;
    PASS_ON(rt_initialise());
    return point_at_managed_variables(fatbin);
}

static rt_fatbin *next_to_load_eagerly(void) {
    rt_lock();
    rt_fatbin *fatbin = list_first(&fatbins);
    while (fatbin && fatbin->was_loaded_eagerly)
        fatbin = list_after(&fatbins, &fatbin->link);
    if (fatbin)
        fatbin->was_loaded_eagerly = true;
    rt_unlock();
    return fatbin;
}

/* With CUDA_MODULE_LOADING=EAGER all fatbins are loaded with the first. One that fails gives its error when
 * it is used. */
static void load_eagerly(void) {
    const char *mode = cushim_os_variable("CUDA_MODULE_LOADING");
    if (!mode || !cushim_text_is(mode, "eager"))
        return;
    for (rt_fatbin *fatbin; (fatbin = next_to_load_eagerly());)
        (void)load(&(CUlibrary){0}, fatbin);
}

/* The managed variables are not ready if an earlier attempt failed, or if the real driver has become active.
 */
static cudaError_t library_of(CUlibrary *out, rt_fatbin *fatbin) {
    if (!fatbin->library)
        load_eagerly();
    if (fatbin->host_uses_managed && !fatbin->managed_is_ready)
        PASS_ON(point_at_managed_variables(fatbin));
    return load(out, fatbin);
}

/* Host code knows a managed variable only by where it lies now. */
static symbol *managed_variable_at(const void *address) {
    for (rt_fatbin *fatbin = list_first(&fatbins); fatbin; fatbin = list_after(&fatbins, &fatbin->link))
        for (symbol *each = fatbin->host_uses_managed ? fatbin->symbols : NULL; each; each = each->next)
            if (each->kind == SYMBOL_MANAGED && *(void *const *)each->host == address)
                return each;
    return NULL;
}

static cudaError_t find(symbol **out, const void *host, bool is_kernel, cudaError_t absent) {
    rt_lock();
    *out = cushim_map_get(&symbols, key_of(host));
    if (!*out && !is_kernel)
        *out = managed_variable_at(host);
    if (lacked_memory)
        absent = cudaErrorMemoryAllocation;
    rt_unlock();
    return *out && ((*out)->kind == SYMBOL_KERNEL) == is_kernel ? cudaSuccess : absent;
}

static cudaError_t load_kernel(CUkernel *out, symbol *kernel) {
    CUlibrary library;
    PASS_ON(library_of(&library, kernel->fatbin));
    *out = kernel->kernel;
    if (*out)
        return cudaSuccess;
    PASS_ON(CALL_DRIVER(cuLibraryGetKernel, out, library, kernel->name));
    kernel->kernel = *out;
    return cudaSuccess;
}

cudaError_t rt_find_kernel(CUkernel *out, const void *host) {
    symbol *kernel;
    PASS_ON(find(&kernel, host, true, cudaErrorInvalidDeviceFunction));
    return load_kernel(out, kernel);
}

cudaError_t rt_find_kernel_or_handle(CUkernel *out, const void *host_or_handle) {
    symbol *kernel;
    cudaError_t result = find(&kernel, host_or_handle, true, cudaErrorInvalidDeviceFunction);
    if (result == cudaErrorInvalidDeviceFunction && host_or_handle)
        return GIVE(out, (CUkernel)host_or_handle);
    return result ? result : load_kernel(out, kernel);
}

const void *rt_kernel_address(CUkernel kernel) {
    const void *host = NULL;
    rt_lock();
    for (rt_fatbin *fatbin = list_first(&fatbins); fatbin; fatbin = list_after(&fatbins, &fatbin->link))
        for (const symbol *each = fatbin->library ? fatbin->symbols : NULL; each && !host; each = each->next)
            if (each->kernel == kernel)
                host = each->host;
    rt_unlock();
    return host;
}

cudaError_t rt_find_variable(CUdeviceptr *out, size_t *out_bytes, const void *host) {
    symbol *variable;
    CUlibrary library;
    PASS_ON(find(&variable, host, false, cudaErrorInvalidSymbol));
    PASS_ON(library_of(&library, variable->fatbin));
    return replace_error(CALL_DRIVER(cuLibraryGetGlobal, out, out_bytes, library, variable->name),
                         cudaErrorSymbolNotFound, cudaErrorInvalidSymbol);
}

void rt_registry_forget(bool reload) {
    unused_count = 0;
    for (rt_fatbin *fatbin = list_first(&fatbins); fatbin; fatbin = list_after(&fatbins, &fatbin->link)) {
        fatbin->library = NULL;
        fatbin->managed_is_ready = false;
        for (symbol *each = fatbin->symbols; each; each = each->next) {
            each->kernel = NULL;
            if (each->kind == SYMBOL_MANAGED)
                point_at(each, each->placeholder);
        }
        if (reload && fatbin->host_uses_managed)
            (void)rt_fatbin_load_managed(fatbin);
    }
}
