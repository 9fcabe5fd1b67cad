/* Thrust's algorithms that pass data between blocks, or that overwrite their input. */
#include "expect.h"

#include <cub/device/device_run_length_encode.cuh>
#include <thrust/device_vector.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <algorithm>
#include <vector>

enum { COUNT = 30011 };

struct IsOdd {
    __host__ __device__ bool operator()(int value) const {
        return value & 1;
    }
};

struct Negate {
    __host__ __device__ int operator()(int value) const {
        return -value;
    }
};

struct ByLowBits {
    __host__ __device__ bool operator()(int a, int b) const {
        return (a & 255) < (b & 255);
    }
};

/* It is too wide to share a word with a tile's status, so a scan passes it behind a fence. */
struct Wide {
    long long parts[3];
    __host__ __device__ Wide operator+(const Wide &other) const {
        return {{parts[0] + other.parts[0], parts[1] + other.parts[1], parts[2] + other.parts[2]}};
    }
};

static void transform_unaligned_range() {
    thrust::device_vector<int> values(COUNT, 1);
    thrust::transform(values.begin() + 1, values.end(), values.begin() + 1, Negate());
    EXPECT(thrust::reduce(values.begin(), values.end()) == 2 - COUNT);
}

static void find_runs() {
    std::vector<int> host(3 * 1000);
    for (size_t i = 0; i < host.size(); i++)
        host[i] = i % 3 == 0;
    thrust::device_vector<int> values = host, offsets(host.size()), lengths(host.size()), count(1);
    size_t bytes = 0;
    auto encode = [&](void *storage) {
        cub::DeviceRunLengthEncode::NonTrivialRuns(storage, bytes, values.data().get(), offsets.data().get(),
                                                   lengths.data().get(), count.data().get(),
                                                   (int)host.size());
    };
    encode(nullptr);
    thrust::device_vector<char> storage(bytes);
    encode(storage.data().get());
    EXPECT(count[0] == 1000);
}

int main() {
    std::vector<int> host(COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        host[i] = (int)(i * 2654435761U >> 20);
    long odd = std::count_if(host.begin(), host.end(), IsOdd());

    thrust::device_vector<int> values = host;
    EXPECT(thrust::remove_if(values.begin(), values.end(), IsOdd()) - values.begin() == COUNT - odd);
    values = host;
    EXPECT(thrust::partition(values.begin(), values.end(), IsOdd()) - values.begin() == odd);
    thrust::stable_sort(values.begin(), values.end(), ByLowBits());
    EXPECT((values[0] & 255) == 0 && (values[COUNT - 1] & 255) == 255);

    thrust::device_vector<int> ones(COUNT, 1), keys(COUNT), sums(COUNT);
    thrust::sort_by_key(values.begin(), values.end(), ones.begin());
    std::sort(host.begin(), host.end());
    long distinct = std::unique(host.begin(), host.end()) - host.begin();
    EXPECT(
        thrust::reduce_by_key(values.begin(), values.end(), ones.begin(), keys.begin(), sums.begin()).first -
            keys.begin() ==
        distinct);
    sums = ones;
    thrust::inclusive_scan_by_key(values.begin(), values.end(), sums.begin(), sums.begin());
    keys = values;
    EXPECT(thrust::unique_by_key(keys.begin(), keys.end(), sums.begin()).first - keys.begin() == distinct);
    EXPECT(thrust::unique(values.begin(), values.end()) - values.begin() == distinct);
    thrust::exclusive_scan(ones.begin(), ones.end(), ones.begin());
    EXPECT(ones[COUNT - 1] == COUNT - 1);

    /* These keys all differ, so each is stored onto itself. */
    EXPECT(thrust::unique(ones.begin(), ones.end()) == ones.end());
    EXPECT(thrust::unique_by_key(ones.begin(), ones.end(), sums.begin()).first == ones.end());

    thrust::device_vector<Wide> wide(COUNT, Wide{{1, 2, 3}});
    thrust::inclusive_scan(wide.begin(), wide.end(), wide.begin());
    EXPECT(Wide(wide[COUNT - 1]).parts[2] == 3 * COUNT);
    transform_unaligned_range();
    find_runs();
    puts("done");
}
