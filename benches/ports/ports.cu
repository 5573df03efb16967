// Times the originals of the kernels in kernels/src. Prints each one's name, type, microseconds, checksum and launch.
// nvcc -O3 -std=c++17 -arch=native ports.cu

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "programs.cuh"
#include "terms.cuh"

constexpr int BATCHES = 9, CALLS = 3;

void check(cudaError_t error) {
    if (error != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(error)), exit(1);
}

template <class T> T* upload(const std::vector<T>& values) {
    T* array;
    check(cudaMalloc(&array, values.size() * sizeof(T)));
    check(cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return array;
}

template <class T> using Kernel = void (*)(const T*, size_t, const unsigned*, T*, unsigned);

template <class T> void measure(const char* name, Kernel<T> kernel, size_t len, unsigned n, dim3 grid, dim3 block) {
    std::vector<T> values(len), results(len);
    std::vector<unsigned> indices(len);
    for (size_t i = 0; i < len; i++) values[i] = T(i * 7919 % 1000 + 10) / 2048, indices[i] = i * i * 7919 % 16777213 % len;
    T *x = upload(values), *y = upload(results);
    unsigned* picks = upload(indices);
    kernel<<<grid, block>>>(x, len, picks, y, n);
    check(cudaGetLastError()), check(cudaMemcpy(results.data(), y, len * sizeof(T), cudaMemcpyDeviceToHost));
    double checksum = 0;
    for (size_t i = 0; i < len; i++) checksum += results[i] * double(i % 7 + 1);

    cudaEvent_t before, after;
    check(cudaEventCreate(&before)), check(cudaEventCreate(&after));
    std::vector<float> times(BATCHES);
    for (float& milliseconds : times) {
        check(cudaEventRecord(before));
        for (int call = 0; call < CALLS; call++) kernel<<<grid, block>>>(x, len, picks, y, n);
        check(cudaEventRecord(after)), check(cudaEventSynchronize(after));
        check(cudaEventElapsedTime(&milliseconds, before, after));
    }
    std::sort(times.begin(), times.end());
    printf("%s f%zu %f %.17g ", name, 8 * sizeof(T), times[BATCHES / 2] * 1e3 / CALLS, checksum);
    printf("%zu %u %u %u %u %u\n", len, n, grid.x, grid.y, block.x, block.y);
    check(cudaFree(x)), check(cudaFree(y)), check(cudaFree(picks));
}

#define PROGRAM(name, ...) measure<float>(#name, name, __VA_ARGS__)
#define TERM_IN(T, name) measure<T>(#name, sum_of_##name, 1 << 22, 64, 1 << 14, 256);
#define TERM(name, term) TERM_IN(float, name) TERM_IN(double, name)

int main() {
    constexpr size_t LEN = 1 << 26;
    PROGRAM(saxpy, LEN, 0, 1 << 14, 256);
    PROGRAM(matmul, 1 << 23, 2048, {128, 128}, {16, 16});
    PROGRAM(tiled_matmul, 1 << 23, 2048, {128, 128}, {16, 16});
    PROGRAM(tiled_transpose, LEN, 8192, {256, 256}, {32, 8});
    PROGRAM(tiled_n_body, 1 << 19, 1 << 17, 512, 256);
    PROGRAM(gather, 1 << 24, 16, 1 << 12, 256);
    PROGRAM(mandelbrot, 1 << 24, 4096, {256, 256}, {16, 16});
    PROGRAM(tree_sum, LEN, 0, LEN / 256, 256);
    PROGRAM(block_scan, LEN, 0, LEN / 256, 256);
    PROGRAM(bitonic_sort, 1 << 24, 0, 1 << 16, 256);
    PROGRAM(histogram, LEN, 0, 1 << 11, 256);
    PROGRAM(tiled_filter, LEN, 0, LEN / 256, 256);
    PROGRAM(blur, LEN, 8192, {256, 1024}, {32, 8});
    PROGRAM(heat_3d, 384 * 384 * 384, 384, {12, 48}, {32, 8});
    PROGRAM(softmax, LEN, 1024, 1 << 13, 256);
    PROGRAM(darts, 1 << 22, 256, 1 << 14, 256);
    TERMS(TERM)
}
