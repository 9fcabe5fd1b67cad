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

const cushim_mock_kernel cushim_mock_kernels[] = {
    {.name = "histogram", .run = histogram},
    {.name = "advance", .run = advance},
    {0},
};
