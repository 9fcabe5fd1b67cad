/* Pointers, streams and events pass between cushim and the CUDA runtime, with no set-up call. */
#include <cushim/cushim.h>

#include <cstdio>
#include <cuda_runtime.h>

#define CHECK(call)                                                                                          \
    if ((call) != 0)                                                                                         \
    return fprintf(stderr, "%s failed: %s\n", #call, cushim_last_error()), 1

__global__ void twice(int *dst, const int *src) {
    dst[threadIdx.x] = 2 * src[threadIdx.x];
}

int main() {
    cushim_ptr ours;
    int *theirs;
    cushim_stream our_stream;
    cudaStream_t their_stream;
    cushim_event our_event;
    cudaEvent_t their_event;
    int result[2] = {};
    CHECK(CUSHIM_UPLOAD_NEW_LIST(int, &ours, nullptr, 3, 5));
    CHECK(cudaMalloc(&theirs, sizeof result));
    CHECK(cushim_stream_create(&our_stream, CUSHIM_STREAM_NON_BLOCKING));
    CHECK(cudaStreamCreateWithFlags(&their_stream, cudaStreamNonBlocking));
    CHECK(cushim_event_create(&our_event, 0));
    CHECK(cudaEventCreate(&their_event));

    twice<<<1, 2, 0, our_stream>>>(theirs, CUSHIM_TO_POINTER(int, ours));
    CHECK(cudaEventRecord(our_event, our_stream));
    CHECK(cushim_stream_wait_event(their_stream, our_event));
    CHECK(CUSHIM_COPY_ASYNC(int, ours, CUSHIM_FROM_POINTER(theirs), 2, their_stream));
    CHECK(cushim_event_record(their_event, their_stream));
    CHECK(cudaEventSynchronize(their_event));
    CHECK(cudaMemcpy(result, CUSHIM_TO_POINTER(int, ours), sizeof result, cudaMemcpyDeviceToHost));

    CHECK(cudaFree(CUSHIM_TO_POINTER(int, ours)));
    CHECK(cushim_free(CUSHIM_FROM_POINTER(theirs)));
    CHECK(cudaStreamDestroy(our_stream));
    CHECK(cushim_stream_destroy(their_stream));
    CHECK(cudaEventDestroy(our_event));
    CHECK(cushim_event_destroy(their_event));
    printf("with the runtime: %d %d\n", result[0], result[1]);
    return result[0] != 6 || result[1] != 10;
}
