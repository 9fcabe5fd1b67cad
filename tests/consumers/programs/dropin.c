/* Knows nothing of cushim, and says where it ran. */
#include <cuda.h>
#include <stdio.h>

int main(void) {
    return puts(cuInit(0) == CUDA_SUCCESS ? "gpu 42" : "cpu") < 0;
}
