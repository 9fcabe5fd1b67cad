// The pool against CUB's allocator, the driver's and PyTorch's, in one process:
//
//     ninja -C build bench/peers/pool_peers bench/peers/libtorch-allocator.so
//     build/bench/peers/pool_peers [build/bench/peers/libtorch-allocator.so]
#include "bench_trace.h"

#include <cub/util_allocator.cuh>
#include <cushim/pool.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <vector>

static cudaStream_t stream;
static trace_step trace[TRACE_STEPS];

static void check(int status) {
    if (status == 0)
        return;
    fprintf(stderr, "pool_peers: a call failed with %d %s\n", status, cushim_last_error());
    exit(EXIT_FAILURE);
}

// Each starts empty, and keeps all that is freed.
struct ours {
    cushim_pool *pool;
    ours() {
        check(cushim_pool_create(&pool, nullptr));
    }
    ~ours() {
        check(cushim_pool_destroy(pool));
    }
    void *alloc(size_t bytes) {
        cushim_ptr ptr;
        check(cushim_pool_alloc(pool, &ptr, bytes, stream));
        return reinterpret_cast<void *>(ptr);
    }
    void free(void *ptr) {
        check(cushim_pool_free(pool, reinterpret_cast<cushim_ptr>(ptr), stream));
    }
    size_t peak() {
        cushim_pool_stats stats = CUSHIM_POOL_STATS();
        check(cushim_pool_get_stats(pool, &stats));
        return stats.peak_bytes;
    }
};

struct cubs {
    cub::CachingDeviceAllocator cache{2, 8, 24}; // A bin for each power of two of the trace.
    void *alloc(size_t bytes) {
        void *ptr;
        check(cache.DeviceAllocate(0, &ptr, bytes, stream));
        return ptr;
    }
    void free(void *ptr) {
        check(cache.DeviceFree(0, ptr));
    }
    size_t peak() {
        return cache.cached_bytes[0].live + cache.cached_bytes[0].free;
    }
};

struct drivers {
    cudaMemPool_t pool;
    drivers() {
        cudaMemPoolProps properties = {};
        properties.allocType = cudaMemAllocationTypePinned;
        properties.location.type = cudaMemLocationTypeDevice;
        uint64_t keep = UINT64_MAX;
        check(cudaMemPoolCreate(&pool, &properties));
        check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
    }
    ~drivers() {
        check(cudaStreamSynchronize(stream));
        check(cudaMemPoolDestroy(pool));
    }
    void *alloc(size_t bytes) {
        void *ptr;
        check(cudaMallocFromPoolAsync(&ptr, bytes, pool, stream));
        return ptr;
    }
    void free(void *ptr) {
        check(cudaFreeAsync(ptr, stream));
    }
    size_t peak() {
        uint64_t bytes;
        check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemHigh, &bytes));
        return bytes;
    }
};

static void *torch_library;

struct torchs {
    void *(*alloc_on)(size_t, cudaStream_t) = reinterpret_cast<decltype(alloc_on)>(dlsym(torch_library,
                                                                                         "torch_alloc"));
    void (*free)(void *) = reinterpret_cast<decltype(free)>(dlsym(torch_library, "torch_free"));
    size_t (*peak)() = reinterpret_cast<decltype(peak)>(dlsym(torch_library, "torch_peak"));
    torchs() {
        reinterpret_cast<void (*)()>(dlsym(torch_library, "torch_reset"))();
    }
    void *alloc(size_t bytes) {
        return alloc_on(bytes, stream);
    }
};

// The median nanoseconds of a step, over rounds of a thousand.
template <typename Step> static double median_time(Step step) {
    enum { ROUND = 1000 };
    std::vector<double> times;
    for (int first = 0; first < TRACE_STEPS; first += ROUND) {
        auto start = std::chrono::steady_clock::now();
        for (int i = first; i < first + ROUND; i++)
            step(i);
        times.push_back(
            std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2] / ROUND;
}

template <typename Allocator> static void measure(const char *name) {
    Allocator allocator;
    double pair = median_time([&](int) { allocator.free(allocator.alloc(1 << 20)); });
    std::vector<void *> blocks(TRACE_BLOCKS);
    double step = median_time([&](int i) {
        void *&block = blocks[trace[i].block];
        if (block)
            allocator.free(block);
        block = allocator.alloc(trace[i].bytes);
    });
    printf("%-16s %14.1f %14.1f %14zu\n", name, pair, step, allocator.peak() >> 20);
    for (void *block : blocks)
        if (block)
            allocator.free(block);
}

int main(int argc, char **argv) {
    if (argc > 1 && !(torch_library = dlopen(argv[1], RTLD_NOW))) {
        fprintf(stderr, "pool_peers: %s\n", dlerror());
        return EXIT_FAILURE;
    }
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int seed = 1; seed <= 8; seed++) {
        trace_make(trace, seed);
        printf("trace %-10d %14s %14s %14s\n", seed, "1 MiB pair, ns", "step, ns", "peak, MiB");
        measure<ours>("cushim");
        measure<cubs>("CUB");
        measure<drivers>("cuMemAllocAsync");
        if (torch_library)
            measure<torchs>("PyTorch");
    }
    check(cudaStreamDestroy(stream));
}
