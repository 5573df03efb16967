// The stencils' peers in CUDA C++, on squares and cubes.
#pragma once

#include "peers.cuh"

template <int RANK>
struct Cube {
    size_t side;
    size_t len() const { return RANK == 3 ? side * side * side : side * side; }
    // The cell that is checked, which is far from every side.
    size_t probe() const { return len() / 2 + side * side / 4 + side / 2; }
    std::vector<size_t> shape() const { return std::vector<size_t>(RANK, side); }

    // The least that `time(grid, block)` gives with a thread for each cell.
    template <class Time>
    double best_launch(Time time) const {
        std::vector<dim3> blocks = {{32, 8}, {32, 16}, {64, 4}, {64, 8}, {128, 2}, {128, 4}, {256, 1}, {256, 2}, {512, 1}};
        if (RANK == 3) blocks.insert(blocks.end(), {{32, 4, 2}, {32, 4, 4}, {32, 8, 4}, {64, 2, 2}, {64, 4, 4}, {128, 2, 2}});
        auto covering = [&](unsigned threads) { return unsigned((side + threads - 1) / threads); };
        double best = INFINITY;
        for (dim3 block : blocks)
            best = std::min(best, time(dim3(covering(block.x), covering(block.y), RANK == 3 ? covering(block.z) : 1), block));
        return best;
    }
};

// One thread per cell, and one launch per step.
template <class T, int RANK>
__global__ void heat(const T* __restrict__ u, T* __restrict__ next, int side, T r) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    int plane = RANK == 3 ? blockIdx.z * blockDim.z + threadIdx.z : 0;
    if (col >= side || row >= side || plane >= side) return;
    int i = (plane * side + row) * side + col;
    T cell = u[i];
    if (col > 0 && col < side - 1 && row > 0 && row < side - 1 && (RANK == 2 || (plane > 0 && plane < side - 1))) {
        T around = u[i - 1] + u[i + 1] + u[i - side] + u[i + side];
        if (RANK == 3) around += u[i - side * side] + u[i + side * side];
        cell += r * (around - 2 * RANK * cell);
    }
    next[i] = cell;
}

template <class T, int RANK>
void plain_heat(size_t side) {
    const Cube<RANK> cube{side};
    const size_t probe = cube.probe();
    const T r = RANK == 3 ? 0.1 : 0.2;
    double expected = (1 - 2 * RANK * r) * random_at<T>(1, probe);
    for (size_t axis = 0, stride = 1; axis < RANK; ++axis, stride *= side)
        expected += r * (random_at<T>(1, probe - stride) + random_at<T>(1, probe + stride));
    report<T>("plain CUDA C++", "heat", cube.shape(), cube.best_launch([&](dim3 grid, dim3 block) {
        Array<T> a(cube.len(), 1), b(cube.len(), 2);
        heat<T, RANK><<<grid, block>>>(a.data, b.data, side, r);
        require(close_to<T>(b[probe], expected), "the check of heat");
        return microseconds([&] {
            heat<T, RANK><<<grid, block>>>(a.data, b.data, side, r);
            std::swap(a.data, b.data);
        });
    }));
}

// A face has the arithmetic mean of its cells' conductivities. That takes no division, so it is less work than ours.
template <class T, int RANK>
__global__ void conduct(const T* __restrict__ u, const T* __restrict__ k, T* __restrict__ next, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1 || (RANK == 3 && (z < 1 || z >= n - 1))) return;
    int i = (z * n + y) * n + x;
    T flux = 0;
    for (int axis = 0, d = 1; axis < RANK; axis++, d *= n)
        flux += (k[i] + k[i + d]) * (u[i + d] - u[i]) + (k[i] + k[i - d]) * (u[i - d] - u[i]);
    next[i] = u[i] + T(0.05) * flux;
}

template <class T, int RANK>
void plain_conduction(size_t side) {
    const Cube<RANK> cube{side};
    const size_t probe = cube.probe();
    double expected = random_at<T>(1, probe);
    for (size_t axis = 0, stride = 1; axis < RANK; ++axis, stride *= side)
        for (size_t other : {probe - stride, probe + stride})
            expected += 0.05 * (random_at<T>(2, probe) + random_at<T>(2, other)) * (random_at<T>(1, other) - random_at<T>(1, probe));
    report<T>("plain CUDA C++", "conduction", cube.shape(), cube.best_launch([&](dim3 grid, dim3 block) {
        Array<T> u(cube.len(), 1), k(cube.len(), 2), next(cube.len(), 3);
        auto call = [&] { conduct<T, RANK><<<grid, block>>>(u.data, k.data, next.data, side); };
        call();
        require(close_to<T>(next[probe], expected), "the check of conduction");
        return microseconds(call);
    }));
}

#define SECOND_DIFFERENCE {-205.f / 72, 8.f / 5, -1.f / 5, 8.f / 315, -1.f / 560}
__constant__ float W[5] = SECOND_DIFFERENCE;

// The acoustic wave, of order 8 in space. `old` becomes the new field.
template <int RANK>
__global__ void wave(const float* __restrict__ u, const float* __restrict__ c, float* __restrict__ old, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 4 || y < 4 || x >= n - 4 || y >= n - 4 || (RANK == 3 && (z < 4 || z >= n - 4))) return;
    int i = (z * n + y) * n + x;
    float sum = RANK * W[0] * u[i];
    for (int r = 1; r <= 4; r++) {
        float ring = u[i - r] + u[i + r] + u[i - r * n] + u[i + r * n];
        if (RANK == 3) ring += u[i - r * n * n] + u[i + r * n * n];
        sum += W[r] * ring;
    }
    old[i] = 2 * u[i] - old[i] + 0.1f * c[i] * sum;
}

// The same in 3D, walking through the planes with a queue in registers and the plane in shared memory.
template <int BX, int BY>
__global__ void __launch_bounds__(BX * BY)
    wave_tuned(const float* __restrict__ u, const float* __restrict__ c, float* __restrict__ old, int n, int planes) {
    __shared__ float tile[BY + 8][BX + 8];
    int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * BX + tx, y = blockIdx.y * BY + ty;
    int first = max(4, int(blockIdx.z) * planes), end = min(n - 4, int(blockIdx.z + 1) * planes), i = (first * n + y) * n + x;
    bool inside = x >= 4 && y >= 4 && x < n - 4 && y < n - 4;
    float q[9];
    for (int k = 1; k < 9; k++) q[k] = u[i + (k - 5) * n * n];
#pragma unroll 9
    for (int z = first; z < end; z++, i += n * n) {
        for (int k = 0; k < 8; k++) q[k] = q[k + 1];
        q[8] = u[i + 4 * n * n];
        float before = old[i], speed = c[i];
        __syncthreads();
        tile[ty + 4][tx + 4] = q[4];
        if (ty < 4) tile[ty][tx + 4] = u[i - 4 * n], tile[ty + BY + 4][tx + 4] = u[i + BY * n];
        if (tx < 4) tile[ty + 4][tx] = u[i - 4], tile[ty + 4][tx + BX + 4] = u[i + BX];
        __syncthreads();
        float sum = 3 * W[0] * q[4];
        for (int r = 1; r <= 4; r++)
            sum += W[r] * (tile[ty + 4][tx + 4 - r] + tile[ty + 4][tx + 4 + r] + tile[ty + 4 - r][tx + 4] + tile[ty + 4 + r][tx + 4] +
                           (q[4 - r] + q[4 + r]));
        if (inside) old[i] = 2 * q[4] - before + 0.1f * speed * sum;
    }
}

// Checks and times `step(u, c, old)`.
template <int RANK, class Step>
double time_wave(Cube<RANK> cube, Step step) {
    const size_t probe = cube.probe();
    const double weights[] = SECOND_DIFFERENCE;
    double sum = RANK * weights[0] * random_at<float>(1, probe);
    for (size_t axis = 0, stride = 1; axis < RANK; ++axis, stride *= cube.side)
        for (size_t r = 1; r <= 4; ++r)
            sum += weights[r] * (random_at<float>(1, probe - r * stride) + random_at<float>(1, probe + r * stride));
    double expected = 2.0 * random_at<float>(1, probe) - random_at<float>(3, probe) + 0.1 * random_at<float>(2, probe) * sum;
    Array<float> u(cube.len(), 1), c(cube.len(), 2), old(cube.len(), 3);
    auto call = [&] { step(u.data, c.data, old.data); };
    call();
    require(close_to<float>(old[probe], expected), "the check of wave");
    return microseconds(call);
}

template <int RANK>
void plain_wave(size_t side) {
    const Cube<RANK> cube{side};
    report<float>("plain CUDA C++", "wave", cube.shape(), cube.best_launch([&](dim3 grid, dim3 block) {
        return time_wave(cube, [&](float* u, float* c, float* old) { wave<RANK><<<grid, block>>>(u, c, old, side); });
    }));
}

template <int BX, int BY>
double time_tuned_wave(int side, int planes) {
    const dim3 grid(side / BX, side / BY, side / planes), block(BX, BY);
    return time_wave(Cube<3>{size_t(side)}, [&](float* u, float* c, float* old) {
        wave_tuned<BX, BY><<<grid, block>>>(u, c, old, side, planes);
    });
}

// The side must be a multiple of 128.
inline void tuned_wave(int side) {
    double best = INFINITY;
    for (int planes : {32, 64, 128, side})
        best = std::min({best, time_tuned_wave<32, 16>(side, planes), time_tuned_wave<64, 8>(side, planes), time_tuned_wave<32, 8>(side, planes)});
    report<float>("tuned CUDA C++", "wave", Cube<3>{size_t(side)}.shape(), best);
}
