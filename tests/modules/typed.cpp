/* The typed macros and initialisers from C++, on the mock. */
#include <cushim/cushim.h>
#include <cushim/mock.h>

static bool round_trip() {
    CUSHIM_AUTO_PTR ptr = 0;
    CUSHIM_AUTO_HOST(double) host = nullptr;
    size_t length = 0;
    cushim_rect rect = CUSHIM_RECT();
    rect.width = sizeof(double);
    rect.height = 1;
    static double own[3];
    return !CUSHIM_UPLOAD_NEW_LIST(double, &ptr, &length, 1.0, 2.0, 3.0) &&
           !CUSHIM_FILL(double, ptr, 0.1, 1) && !CUSHIM_STREAM_WRITE(double, nullptr, ptr + 8, 0.2, 0) &&
           !CUSHIM_HOST_ALLOC(double, &host, 3, 0) && !CUSHIM_DOWNLOAD(double, host, ptr, length) &&
           !CUSHIM_HOST_REGISTER(double, own, 3, CUSHIM_REGISTER_FLAGS(0)) &&
           !cushim_download_2d(own, ptr, &rect) && !cushim_host_unregister(own) && host[0] == 0.1 &&
           host[1] == 0.2 && host[2] == 3 && own[0] == 0.1;
}

int main() {
    return cushim_mock_setup(nullptr) || !round_trip() || cushim_mock_teardown(nullptr);
}
