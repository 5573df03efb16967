// The peers of `gridstride bench`: CUB, cuBLAS and plain CUDA C++. Each result is checked, and then
// timed as gridstride times its own. Prints one JSON object per line.
#include <cublas_v2.h>
#include <cub/cub.cuh>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

static void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "peers: %s failed\n", what);
        std::exit(1);
    }
}

// Both CUDA and cuBLAS return zero for success.
#define CHECK(call) require((call) == 0, #call)

// The numbers of gridstride's fill_random: SplitMix64, as a fraction.
template <class T>
__host__ __device__ T random_at(uint64_t seed, uint64_t index) {
    uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15ull;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
    constexpr int digits = sizeof(T) == 4 ? 24 : 53;
    return T((z ^ (z >> 31)) >> (64 - digits)) / T(1ull << digits);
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
    std::printf("{\"peer\": \"%s\", \"op\": \"%s\", \"dtype\": \"f%zu\", \"shape\": [%s], \"microseconds\": %.3f}\n",
                peer, op, 8 * sizeof(T), sizes.c_str(), time);
}

template <class T>
bool close_to(double found, double expected) {
    return std::abs(found - expected) <= (sizeof(T) == 4 ? 1e-4 : 1e-10) * std::abs(expected);
}

template <class T>
struct Axpy {
    T a;
    __device__ T operator()(T x, T y) const { return a * x + y; }
};

template <class T>
void arrays(cublasHandle_t blas) {
    const int len = 1 << 28;
    Array<T> x(len, 1), y(len, 2), out(1, 0), workspace(1 << 20, 0);
    Array<int64_t> index(1, 0);
    size_t bytes = sizeof(T) << 20;
    double sum = 0, squares = 0, dot = 0, largest = -1;
    int argmax = 0;
    for (int i = 0; i < len; ++i) {
        double value = random_at<T>(1, i);
        sum += value, squares += value * value, dot += value * random_at<T>(2, i);
        if (value > largest) largest = value, argmax = i;
        int done = i + 1;
        if (done == 1 << 10 || done == 1 << 16 || done == 1 << 20 || done == 1 << 24 || done == len) {
            auto call = [&] { CHECK(cub::DeviceReduce::Sum(workspace.data, bytes, x.data, out.data, done)); };
            call();
            require(close_to<T>(out[0], sum), "the check of sum");
            report<T>("CUB", "sum", {size_t(done)}, microseconds(call));
        }
    }
    auto measure = [&](const char* peer, const char* op, auto call, auto is_right) {
        call();
        require(is_right(), op);
        report<T>(peer, op, {len}, microseconds(call));
    };
    const cudaDataType type = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    measure("CUB", "argmax",
            [&] { CHECK(cub::DeviceReduce::ArgMax(workspace.data, bytes, x.data, out.data, index.data, len)); },
            [&] { return index[0] == argmax; });
    measure("cuBLAS", "dot",
            [&] { CHECK(cublasDotEx(blas, len, x.data, type, 1, y.data, type, 1, out.data, type, type)); },
            [&] { return close_to<T>(out[0], dot); });
    measure("cuBLAS", "norm", [&] { CHECK(cublasNrm2Ex(blas, len, x.data, type, 1, out.data, type, type)); },
            [&] { return close_to<T>(out[0], std::sqrt(squares)); });
    measure("CUB", "axpy",
            [&] { CHECK(cub::DeviceTransform::Transform(cuda::std::make_tuple(x.data, y.data), y.data, len, Axpy<T>{0.5})); },
            [&] { return close_to<T>(y[len - 1], 0.5 * random_at<T>(1, len - 1) + random_at<T>(2, len - 1)); });
}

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
    const size_t len = RANK == 3 ? side * side * side : side * side, probe = len / 2 + side * side / 4 + side / 2;
    const T r = RANK == 3 ? 0.1 : 0.2;
    double expected = (1 - 2 * RANK * r) * random_at<T>(1, probe), best = INFINITY;
    for (size_t axis = 0, stride = 1; axis < RANK; ++axis, stride *= side)
        expected += r * (random_at<T>(1, probe - stride) + random_at<T>(1, probe + stride));
    std::vector<dim3> blocks = {{32, 8}, {32, 16}, {64, 4}, {64, 8}, {128, 2}, {128, 4}, {256, 1}, {256, 2}, {512, 1}};
    if (RANK == 3) blocks.insert(blocks.end(), {{32, 4, 2}, {32, 4, 4}, {64, 2, 2}, {128, 2, 2}});
    for (dim3 block : blocks) {
        Array<T> a(len, 1), b(len, 2);
        dim3 grid((side + block.x - 1) / block.x, (side + block.y - 1) / block.y, RANK == 3 ? (side + block.z - 1) / block.z : 1);
        heat<T, RANK><<<grid, block>>>(a.data, b.data, side, r);
        require(close_to<T>(b[probe], expected), "the check of heat");
        best = std::min(best, microseconds([&] {
            heat<T, RANK><<<grid, block>>>(a.data, b.data, side, r);
            std::swap(a.data, b.data);
        }));
    }
    report<T>("plain CUDA C++", "heat", std::vector<size_t>(RANK, side), best);
}

// The default math mode uses no TF32. cuBLAS is column-major, so B comes first.
template <class T>
void matmul(cublasHandle_t blas, size_t n) {
    Array<T> a(n * n, 1), b(n * n, 2), c(n * n, 3);
    const T one = 1, zero = 0;
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    auto call = [&] {
        if constexpr (sizeof(T) == 4)
            CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data, n, a.data, n, &zero, c.data, n));
        else
            CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data, n, a.data, n, &zero, c.data, n));
    };
    call();
    double expected = 0;
    for (size_t k = 0; k < n; ++k) expected += double(random_at<T>(1, (n - 1) * n + k)) * random_at<T>(2, k * n + 1);
    require(close_to<T>(c[(n - 1) * n + 1], expected), "the check of matmul");
    report<T>("cuBLAS", "matmul", {n, n, n}, microseconds(call));
}

template <class T>
void all(cublasHandle_t blas) {
    arrays<T>(blas);
    for (size_t side : {2048, 8192, 16384}) plain_heat<T, 2>(side);
    plain_heat<T, 3>(512);
    matmul<T>(blas, 4096);
}

int main() {
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    all<float>(blas);
    for (size_t n : {4095, 16384}) matmul<float>(blas, n);
    all<double>(blas);
}
