/* kernels.h's `add` and `counter` again, for nvcc to make cubins and fatbins of. */
__device__ unsigned counter[4] = {7, 8, 9, 10};

extern "C" __global__ void add(unsigned char *bytes, unsigned count, unsigned value) {
    for (unsigned at = threadIdx.x; at < count; at += blockDim.x)
        bytes[at] += value;
}
