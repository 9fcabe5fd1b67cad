/* A producer process draws frames on the GPU, and a consumer process checks every one.
 *
 *     cc ipc_frames.c $(pkg-config --cflags --libs cushim) -o ipc_frames
 *     ./ipc_frames                     on a GPU
 *     cushim mock -- ./ipc_frames      anywhere
 */
#include <cushim/channel.h>
#include <cushim/cushim.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 640, HEIGHT = 480, PIXELS = WIDTH * HEIGHT, FRAMES = 100, TIMEOUT_MILLISECONDS = 10000 };

/* Travels beside each frame: the top rows have one colour, and the rest its inverse. */
typedef struct {
    uint32_t colour;
    uint32_t top_rows;
} picture;

static picture picture_of(uint64_t number) {
    return (picture){.colour = (uint32_t)(number + 1) * 2654435761U, .top_rows = (uint32_t)(1 + number * 4)};
}

static bool ok(cushim_status status) {
    if (status != CUSHIM_OK)
        fprintf(stderr, "ipc_frames: %s\n", cushim_last_error());
    return status == CUSHIM_OK;
}

static bool produce(cushim_channel *channel, cushim_stream stream) {
    cushim_channel_frame frame;
    if (!ok(cushim_channel_acquire(channel, &frame, TIMEOUT_MILLISECONDS)))
        return false;
    picture drawn = picture_of(frame.number);
    uint32_t inverse = ~drawn.colour;
    size_t top = drawn.top_rows * sizeof(uint32_t[WIDTH]);
    /* Nothing waits here: the consumer gets the frame once the stream has drawn it. */
    return ok(cushim_fill_async(frame.ptr, &drawn.colour, sizeof drawn.colour, top, stream)) &&
           ok(cushim_fill_async(frame.ptr + top, &inverse, sizeof inverse, frame.bytes - top, stream)) &&
           ok(cushim_channel_send(channel, &frame, &drawn, sizeof drawn, stream));
}

static bool consume(cushim_channel *channel, cushim_stream stream) {
    static uint32_t pixels[PIXELS];
    cushim_channel_frame frame;
    /* A real consumer would launch a kernel or an encoder on the frame. This one looks at it on the host. */
    if (!ok(cushim_channel_receive(channel, &frame, TIMEOUT_MILLISECONDS)) ||
        !ok(cushim_download_async(pixels, frame.ptr, sizeof pixels, stream)) ||
        !ok(cushim_channel_release(channel, &frame, stream)) || !ok(cushim_stream_synchronize(stream)))
        return false;

    picture expected = picture_of(frame.number);
    bool right = frame.bytes == sizeof pixels && frame.metadata_bytes == sizeof expected &&
                 memcmp(frame.metadata, &expected, sizeof expected) == 0;
    for (size_t at = 0; at < PIXELS; at++)
        right &= pixels[at] == (at / WIDTH < expected.top_rows ? expected.colour : ~expected.colour);
    if (!right)
        fprintf(stderr, "ipc_frames: frame %llu is wrong\n", (unsigned long long)frame.number);
    return right;
}

static bool run(cushim_channel_role role, int socket) {
    cushim_channel_options options = CUSHIM_CHANNEL_OPTIONS(.frame_bytes = sizeof(uint32_t[PIXELS]));
    cushim_channel *channel = NULL;
    cushim_stream stream = NULL;
    /* The channel first: it gives the consumer a context on the producer's device. */
    bool well = ok(cushim_channel_attach(&channel, role, socket, &options)) &&
                ok(cushim_stream_create(&stream, CUSHIM_STREAM_NON_BLOCKING));
    close(socket);
    for (int i = 0; well && i < FRAMES; i++)
        well = role == CUSHIM_CHANNEL_PRODUCER ? produce(channel, stream) : consume(channel, stream);
    /* The producer need not wait for the consumer, which still gets all that was sent. */
    well &= ok(cushim_channel_destroy(channel));
    well &= ok(cushim_stream_destroy(stream));
    return well;
}

int main(void) {
    int ends[2];
    /* Before either process touches the GPU, since a later fork could not use it. */
    pid_t producer = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
    if (producer < 0) {
        perror("ipc_frames");
        return EXIT_FAILURE;
    }
    close(ends[producer == 0 ? 0 : 1]);
    if (producer == 0)
        return run(CUSHIM_CHANNEL_PRODUCER, ends[1]) ? EXIT_SUCCESS : EXIT_FAILURE;

    bool right = run(CUSHIM_CHANNEL_CONSUMER, ends[0]);
    int status;
    if (waitpid(producer, &status, 0) != producer || status != 0 || !right)
        return EXIT_FAILURE;
    printf("%d frames of %d x %d passed from one process to another, and all were right\n", FRAMES, WIDTH,
           HEIGHT);
    return EXIT_SUCCESS;
}
