#include "frames.h"

#include "random.h"

#include <limits.h>
#include <poll.h>

const cushim_channel_options ring_options =
    CUSHIM_CHANNEL_OPTIONS(.frame_bytes = FRAME_BYTES, .frames = RING);

end end_of(cushim_channel *channel, cushim_channel_role role) {
    end self = {.role = role, .channel = channel};
    assert_ok(cushim_stream_create(&self.stream, CUSHIM_STREAM_NON_BLOCKING));
    assert_ok(CUSHIM_HOST_ALLOC(unsigned char, &self.seen, FRAME_BYTES, 0));
    return self;
}

end end_attach(int socket, long role) {
    cushim_channel *channel;
    assert_ok(cushim_channel_attach(&channel, role, socket, role == PRODUCER ? &ring_options : NULL));
    return end_of(channel, role);
}

end end_against(peer_job job, cushim_channel_role role) {
    int socket = peer_run(job, OTHER(role));
    end self = end_attach(socket, role);
    close(socket);
    return self;
}

void end_destroy(end *self) {
    assert_ok(cushim_channel_destroy(self->channel));
    assert_ok(cushim_stream_destroy(self->stream));
    assert_ok(cushim_host_free(self->seen));
}

cushim_status end_take(const end *self, cushim_channel_frame *out, int timeout) {
    return (self->role == PRODUCER ? cushim_channel_acquire : cushim_channel_receive)(self->channel, out,
                                                                                      timeout);
}

cushim_status end_give(const end *self, cushim_channel_frame *frame) {
    uint64_t random = frame->number;
    unsigned char value = (unsigned char)(frame->number % 255 + 1);
    size_t bytes = FRAME_BYTES - frame->number % 7 * 1001;
    size_t metadata_bytes = frame->number * 8 % (CUSHIM_CHANNEL_METADATA_LIMIT + 8);
    unsigned char metadata[CUSHIM_CHANNEL_METADATA_LIMIT] = {0};
    random_fill(&random, metadata, metadata_bytes);
    if (self->role == PRODUCER) {
        assert_true(frame->bytes == FRAME_BYTES && frame->ptr % 512 == 0 && frame->metadata_bytes == 0);
        frame->bytes = bytes;
        assert_ok(cushim_memset_async(frame->ptr, value, bytes, self->stream));
        return cushim_channel_send(self->channel, frame, metadata, metadata_bytes, self->stream);
    }
    assert_true(frame->bytes == bytes && frame->metadata_bytes == metadata_bytes);
    assert_memory_equal(frame->metadata, metadata, sizeof metadata);
    /* Released before the copy has run, so that only the event keeps the producer from overwriting it. */
    assert_ok(cushim_download_async(self->seen, frame->ptr, bytes, self->stream));
    cushim_status status = cushim_channel_release(self->channel, frame, self->stream);
    assert_ok(cushim_stream_synchronize(self->stream));
    assert_true(self->seen[0] == value && memcmp(self->seen, self->seen + 1, bytes - 1) == 0);
    return status;
}

cushim_status end_pass(const end *self, long count) {
    cushim_status status = CUSHIM_OK;
    for (cushim_channel_frame frame; status == CUSHIM_OK && count-- > 0;)
        if ((status = end_take(self, &frame, PATIENCE)) == CUSHIM_OK)
            status = end_give(self, &frame);
    return status;
}

void job_pass_some(int socket, long role) {
    end self = end_attach(socket, role);
    assert_ok(end_pass(&self, SOME_FRAMES));
    end_destroy(&self);
}

void job_pass_all(int socket, long role) {
    end self = end_attach(socket, role);
    assert_status(end_pass(&self, LONG_MAX), CUSHIM_ERROR_PEER_GONE);
    end_destroy(&self);
}

void job_idle(int socket, long role) {
    end self = end_attach(socket, role);
    await_other();
    end_destroy(&self);
}

bool is_readable(int descriptor, int timeout) {
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, timeout) == 1;
}

void seal(cushim_ipc_handle *handle) {
    static uint32_t table[256];
    for (uint32_t i = 0; !table[255]; i++) {
        uint32_t entry = i;
        for (int bit = 0; bit < 8; bit++)
            entry = entry & 1 ? 0xedb88320U ^ entry >> 1 : entry >> 1;
        table[i] = entry;
    }
    uint32_t sum = ~0U;
    for (int at = 0; at < PACKET - 4; at++)
        sum = table[(sum ^ handle->bytes[at]) & 0xff] ^ sum >> 8;
    for (int i = 0; i < 4; i++)
        handle->bytes[PACKET - 4 + i] = (unsigned char)(~sum >> 8 * i);
}
