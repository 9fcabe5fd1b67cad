/* Stand-ins for the examples' kernels, so that they run on the mock.
 *
 *     cc -shared -fPIC kernels.c $(pkg-config --cflags cushim-mock) -o libexample-kernels.so
 *     cushim mock --kernels libexample-kernels.so -- ./histogram FILE
 */
#include <cushim/mock.h>

static void histogram(const cushim_mock_launch *launch) {
    uint32_t length = CUSHIM_MOCK_ARGUMENT(uint32_t, launch, 1);
    const unsigned char *bytes =
        cushim_mock_read(launch, CUSHIM_MOCK_ARGUMENT(cushim_ptr, launch, 0), length);
    uint64_t *counts =
        cushim_mock_write(launch, CUSHIM_MOCK_ARGUMENT(cushim_ptr, launch, 2), 256 * sizeof *counts);
    for (uint32_t i = 0; i < length; i++)
        counts[bytes[i]]++;
}

static void advance(const cushim_mock_launch *launch) {
    uint32_t length = CUSHIM_MOCK_ARGUMENT(uint32_t, launch, 1);
    unsigned char *bytes = cushim_mock_write(launch, CUSHIM_MOCK_ARGUMENT(cushim_ptr, launch, 0), length);
    for (uint32_t i = 0; i < length; i++)
        bytes[i] = (unsigned char)(5 * bytes[i] + 1);
}

/* Too small a grid gives wrong values, as on a GPU. */
static void saxpy(const cushim_mock_launch *launch) {
    size_t count = CUSHIM_MOCK_ARGUMENT(unsigned, launch, 0);
    float a = CUSHIM_MOCK_ARGUMENT(float, launch, 1);
    size_t threads = (size_t)launch->grid.x * launch->block.x;
    if (count > threads)
        count = threads;
    const float *x = cushim_mock_read(launch, CUSHIM_MOCK_ARGUMENT(cushim_ptr, launch, 2), count * sizeof *x);
    float *y = cushim_mock_write(launch, CUSHIM_MOCK_ARGUMENT(cushim_ptr, launch, 3), count * sizeof *y);
    for (size_t i = 0; i < count; i++)
        y[i] += a * x[i];
}

const cushim_mock_kernel cushim_mock_kernels[] = {
    {.name = "histogram", .run = histogram},
    {.name = "advance", .run = advance},
    {.name = "saxpy", .run = saxpy},
    {0},
};
