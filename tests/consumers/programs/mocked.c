/* A unit test with no framework: the mock must reach both the modules and the drop-in. */
#include <cushim/cushim.h>
#include <cushim/mock.h>

int main(void) {
    CUdeviceptr ptr;
    if (cushim_mock_setup(NULL) || cushim_device_use(0) || cuMemAlloc(&ptr, 8) || cushim_free(ptr))
        return 1;
    return cushim_mock_calls("cuMemAlloc") != 1 || cushim_mock_teardown(NULL);
}
