/* What the parts of a channel share.
 *
 * The two sides mirror each other. Each buffer is with the peer, has arrived, or is in the program's hands. A
 * side passes one on by recording its own event and sending a message; the other takes it once a query finds
 * that event reached.
 *
 * A record that a dead process left pending is never reached, and nothing releases what is queued behind it:
 * a wait, or another record of that event. So no stream waits for the peer's events, and only its creator
 * ever records an event. */
#ifndef CUSHIM_IPC_CHANNEL_STATE_H
#define CUSHIM_IPC_CHANNEL_STATE_H

#include "link.h"
#include "message.h"
#include "shareable.h"

#include <pthread.h>
#include <sys/types.h>

typedef enum { BUFFER_AWAY, BUFFER_ARRIVED, BUFFER_HELD } buffer_state;

typedef struct {
    buffer_state state;
    cushim_event ours;
    cushim_event theirs;
    bool pending;    /* it has arrived, and `theirs` has not been seen reached */
    message arrival; /* that brought it */
    uint64_t number; /* of the frame, while it is held */
} ring_buffer;

/* A status with its text, or else a result of the link. */
typedef struct {
    cushim_status status;
    const char *problem;
    int error;
} ending;

struct cushim_channel {
    cushim_channel_role role;
    pid_t owner;
    size_t frame_bytes;
    unsigned frames;
    cushim_shareable *ring; /* its context is the channel's */

    /* The driver opens no event of another user, or from behind another /dev/shm. A side that is blind to the
     * peer's events relies on the peer to finish its work before it passes a buffer on. */
    bool blind;
    bool peer_is_blind;

    pthread_mutex_t lock;     /* for all below; open while a call waits */
    pthread_cond_t turn_over; /* one thread at a time reads the socket, or it would miss what another read */
    bool turn_taken;

    peer_link link;
    uint64_t looked_at;  /* when the peer was last seen alive */
    uint64_t stalled_at; /* since when only the peer's GPU work is missing; else 0 */
    bool said_goodbye;   /* the peer */
    bool ended;          /* the channel is of no more use */
    ending end;

    /* For poll(), and -1 until asked for: `all` watches the link and the other two. */
    struct {
        int all, ready, timer;
    } watch;

    uint64_t taken;
    unsigned arrived_count;
    unsigned arrived[CUSHIM_CHANNEL_FRAME_LIMIT]; /* in the order of arrival */
    ring_buffer buffers[CUSHIM_CHANNEL_FRAME_LIMIT];
};

enum { FRAME_ALIGNMENT = 512 };

static inline size_t frame_stride(const cushim_channel *channel) {
    return (channel->frame_bytes + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
}

/* Exchanges the ring and the events over `link`. A producer has its ring by then. */
cushim_status cushim_channel_shake_hands(const char *call, cushim_channel *channel, uint64_t deadline);

/* Sends a message without a descriptor, and returns as the link does. */
int cushim_channel_say(const cushim_channel *channel, const message *contents, uint64_t deadline);

/* The rest need the lock. */

/* Reads all that has come. A failure ends the channel, and leaves the last error alone. */
void cushim_channel_read_messages(cushim_channel *channel);

/* Ends the channel with this result of the link, unless it has ended. */
void cushim_channel_lose_link(cushim_channel *channel, int error);

/* CUSHIM_OK, or why the channel has ended. */
cushim_status cushim_channel_check(const char *call, const cushim_channel *channel);

/* Finds the place in `arrived` of a buffer that can be taken, or gives CUDA_ERROR_NOT_READY. */
CUresult cushim_channel_find_ready(cushim_channel *channel, unsigned *position);

/* How long to leave a stalled channel alone before asking the driver again. */
uint64_t cushim_channel_pause(const cushim_channel *channel, uint64_t now);

/* Brings the descriptor for poll() up to date, if there is one. */
void cushim_channel_update_watch(cushim_channel *channel);
void cushim_channel_close_watch(cushim_channel *channel);

#endif
