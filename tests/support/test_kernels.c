/* The stand-ins for kernels.h. */
#include <cushim/mock.h>

static void add(const cushim_mock_launch *launch) {
    uint32_t count = CUSHIM_MOCK_ARGUMENT(uint32_t, launch, 1);
    unsigned char *bytes = cushim_mock_write(launch, CUSHIM_MOCK_ARGUMENT(cushim_ptr, launch, 0), count);
    for (uint32_t i = 0; i < count; i++)
        bytes[i] += (unsigned char)CUSHIM_MOCK_ARGUMENT(uint32_t, launch, 2);
}

static void fault(const cushim_mock_launch *launch) {
    *(uint32_t *)cushim_mock_write(launch, CUSHIM_MOCK_ARGUMENT(cushim_ptr, launch, 0), 4) = 1;
}

static const size_t add_arguments[] = {8, 4, 4, 0};

const cushim_mock_kernel cushim_mock_kernels[] = {
    {.name = "add", .run = add, .argument_bytes = add_arguments}, {.name = "fault", .run = fault}, {0}};
