/* Needs only <cushim/cushim.h>, and says where it ran. */
#include <cushim/cushim.h>

#include <stdio.h>

int main(void) {
    if (cushim_version() != CUSHIM_VERSION)
        return 1;
    if (!cushim_available())
        return puts("cpu") < 0;
    cushim_ptr ptr;
    int value = 0;
    if (CUSHIM_UPLOAD_NEW_LIST(int, &ptr, NULL, 42) || CUSHIM_DOWNLOAD(int, &value, ptr, 1) ||
        cushim_free(ptr))
        return 1;
    return printf("gpu %d\n", value) < 0;
}
