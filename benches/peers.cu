// The peers of `gridstride bench`: CUB, cuBLAS and plain CUDA C++. Each result is checked, and then
// timed as gridstride times its own. Prints one JSON object per line.
#include <cublas_v2.h>
#include <cub/cub.cuh>

#include "peers.cuh"
#include "primitives.cuh"
#include "stencils.cuh"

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
    for (size_t side : {256, 512, 1024, 2048, 8192, 16384}) plain_heat<T, 2>(side);
    plain_heat<T, 3>(512);
    plain_conduction<T, 2>(8192);
    plain_conduction<T, 3>(512);
    matmul<T>(blas, 4096);
}

int main() {
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    all<float>(blas);
    plain_wave<2>(8192);
    plain_wave<3>(512);
    tuned_wave(512);
    for (size_t n : {4095, 16384}) matmul<float>(blas, n);
    all<double>(blas);
    primitives();
}
