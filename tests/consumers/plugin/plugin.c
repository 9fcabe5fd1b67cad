/* A plugin with its own copy of cushim, or sharing libcushim.so. */
#include <cushim/cushim.h>

/* Gives the value back by way of the GPU, or its negative with none. */
__attribute__((visibility("default"))) int round_trip(int value) {
    CUSHIM_AUTO_PTR ptr = 0;
    int result = 0;
    if (!cushim_available())
        return *cushim_last_error() ? -value : 0;
    CUSHIM_UPLOAD_NEW(int, &ptr, &value, 1);
    CUSHIM_DOWNLOAD(int, &result, ptr, 1);
    return result;
}
