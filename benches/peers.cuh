// What every peer needs: checks, random arrays, timing and a line of JSON.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <type_traits>
#include <vector>

static void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "peers: %s failed\n", what);
        std::exit(1);
    }
}

// Both CUDA and cuBLAS return zero for success.
#define CHECK(call) require((call) == 0, #call)

// The numbers of gridstride's fill_random: SplitMix64, as a fraction. An integer takes the top bits.
template <class T>
__host__ __device__ T random_at(uint64_t seed, uint64_t index) {
    uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15ull;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
    z ^= z >> 31;
    constexpr int digits = sizeof(T) == 4 ? 24 : 53;
    if constexpr (std::is_integral_v<T>)
        return T(z >> (64 - 8 * sizeof(T)));
    else
        return T(z >> (64 - digits)) / T(1ull << digits);
}

template <class T>
__global__ void fill(T* x, size_t len, uint64_t seed) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < len) x[i] = random_at<T>(seed, i);
}

template <class T>
struct Array {
    T* data;
    Array(size_t len, uint64_t seed) {
        CHECK(cudaMalloc(&data, len * sizeof(T)));
        fill<<<(len + 255) / 256, 256>>>(data, len, seed);
    }
    Array(const Array&) = delete;
    ~Array() { cudaFree(data); }
    T operator[](size_t i) const {
        T value;
        CHECK(cudaMemcpy(&value, data + i, sizeof(T), cudaMemcpyDeviceToHost));
        return value;
    }
};

template <class Call>
double microseconds(Call call) {
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    auto batch = [&](int calls) {
        float milliseconds;
        CHECK(cudaEventRecord(start));
        for (int i = 0; i < calls; ++i) call();
        CHECK(cudaEventRecord(end));
        CHECK(cudaEventSynchronize(end));
        CHECK(cudaGetLastError());
        CHECK(cudaEventElapsedTime(&milliseconds, start, end));
        return 1e3 * milliseconds / calls;
    };
    batch(1);
    double estimate = batch(1);
    std::vector<double> times(estimate > 50000 ? 3 : 9);
    for (double& time : times) time = batch(int(std::clamp(5000 / estimate, 1.0, 1000.0)));
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

template <class T>
void report(const char* peer, const char* op, std::vector<size_t> shape, double time) {
    std::string sizes;
    for (size_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
    std::printf("{\"peer\": \"%s\", \"op\": \"%s\", \"dtype\": \"%c%zu\", \"shape\": [%s], \"microseconds\": %.3f}\n",
                peer, op, std::is_integral_v<T> ? 'u' : 'f', 8 * sizeof(T), sizes.c_str(), time);
}

template <class T>
bool close_to(double found, double expected) {
    return std::abs(found - expected) <= (sizeof(T) == 4 ? 1e-4 : 1e-10) * std::abs(expected);
}
