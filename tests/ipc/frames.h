/* One end of a channel, and frames whose size, contents and metadata follow from their number. */
#ifndef CUSHIM_TESTS_IPC_FRAMES_H
#define CUSHIM_TESTS_IPC_FRAMES_H

#include "peer.h"

enum { FRAME_BYTES = 20000, RING = 3 };
#define PRODUCER CUSHIM_CHANNEL_PRODUCER
#define CONSUMER CUSHIM_CHANNEL_CONSUMER
#define OTHER(role) ((role) == PRODUCER ? CONSUMER : PRODUCER)

typedef struct {
    cushim_channel_role role;
    cushim_channel *channel;
    cushim_stream stream;
    unsigned char *seen; /* pinned */
} end;

extern const cushim_channel_options ring_options;

end end_of(cushim_channel *channel, cushim_channel_role role);
end end_attach(int socket, long role);
void end_destroy(end *self);

/* Acquires or receives. */
cushim_status end_take(const end *self, cushim_channel_frame *out, int timeout);
/* Fills and sends, or checks and releases. */
cushim_status end_give(const end *self, cushim_channel_frame *frame);
/* Both, `count` times or until one fails. */
cushim_status end_pass(const end *self, long count);

/* Jobs, whose argument is their role. They pass 50 frames; pass frames until the peer is gone; do nothing
 * until they are signalled. */
enum { SOME_FRAMES = 50 };
void job_pass_some(int socket, long role);
void job_pass_all(int socket, long role);
void job_idle(int socket, long role);

/* Starts the job with the other role, and attaches to it. */
end end_against(peer_job job, cushim_channel_role role);

bool is_readable(int descriptor, int timeout);

/* Makes the checksum of a handle right, by a table, which the library does not use. */
void seal(cushim_ipc_handle *handle);

#endif
