#include "soak.h"

#include <string.h>
#include <unistd.h>

enum { PATIENCE = 120000, SHARING_PERIOD = 64 };

static void require_filled(cushim_ptr ptr, unsigned char value, cushim_stream stream) {
    unsigned char bytes[FRAME_BYTES];
    OK(cushim_download_async(bytes, ptr, sizeof bytes, stream));
    OK(cushim_stream_synchronize(stream));
    REQUIRE(bytes[0] == value && memcmp(bytes, bytes + 1, sizeof bytes - 1) == 0);
}

static void share(int socket, unsigned char value) {
    CUSHIM_AUTO_PTR ptr = 0;
    cushim_ipc_handle handle;
    cushim_shareable *shareable;
    OK(cushim_alloc(&ptr, FRAME_BYTES + 512));
    OK(cushim_memset(ptr + 512, value, FRAME_BYTES));
    OK(cushim_ipc_memory_export(&handle, ptr + 512, FRAME_BYTES));
    REQUIRE(write(socket, &handle, sizeof handle) == sizeof handle);
    OK(cushim_shareable_create(&shareable, FRAME_BYTES));
    OK(cushim_memset(cushim_shareable_ptr(shareable), value, FRAME_BYTES));
    OK(cushim_shareable_send(shareable, socket, PATIENCE));
    OK(cushim_shareable_destroy(shareable));
    REQUIRE(read(socket, &value, 1) == 1);
}

static void take_shared(int socket, unsigned char value, cushim_stream stream) {
    cushim_ptr ptr;
    cushim_ipc_handle handle;
    cushim_shareable *shareable;
    REQUIRE(read(socket, &handle, sizeof handle) == sizeof handle);
    OK(cushim_ipc_memory_open(&ptr, NULL, &handle));
    require_filled(ptr, value, stream);
    OK(cushim_ipc_memory_close(ptr));
    OK(cushim_shareable_receive(&shareable, socket, PATIENCE));
    require_filled(cushim_shareable_ptr(shareable), value, stream);
    OK(cushim_shareable_destroy(shareable));
    REQUIRE(write(socket, &value, 1) == 1);
}

/* A frame's metadata says whether it is the last of the phase. */
void *exchange(void *end) {
    const link_end *link = end;
    CUSHIM_AUTO_STREAM stream = NULL;
    OK(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    for (bool last = false; !last; rounds++) {
        cushim_channel_frame frame;
        if (link->produces) {
            last = phase_is_over;
            OK(cushim_channel_acquire(link->channel, &frame, PATIENCE));
            OK(cushim_memset_async(frame.ptr, (unsigned char)frame.number, FRAME_BYTES, stream));
            launch_add(frame.ptr, FRAME_BYTES, stream);
            OK(cushim_channel_send(link->channel, &frame, &last, sizeof last, stream));
        } else {
            OK(cushim_channel_receive(link->channel, &frame, PATIENCE));
            last = frame.metadata[0];
            require_filled(frame.ptr, (unsigned char)(frame.number + 1), stream);
            OK(cushim_channel_release(link->channel, &frame, stream));
        }
        unsigned char value = (unsigned char)(frame.number / SHARING_PERIOD);
        if (frame.number % SHARING_PERIOD == 0 && link->produces)
            share(link->socket, value);
        else if (frame.number % SHARING_PERIOD == 0)
            take_shared(link->socket, value, stream);
    }
    OK(cushim_stream_synchronize(stream));
    return NULL;
}
