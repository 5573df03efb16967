// CUB's scan, selection, sort, histogram and segmented sum, with 32-bit sizes, counts and offsets.
#pragma once

#include <cub/cub.cuh>

#include "peers.cuh"

namespace cub_peers {

constexpr int len = 1 << 28;

// Asks `run(scratch, bytes)` what it needs, then checks it and times it.
template <class T, class Run, class Check>
void measure(const char* op, std::vector<size_t> shape, Run run, Check is_right) {
    size_t bytes = 0;
    CHECK(run(nullptr, bytes));
    Array<uint32_t> scratch(bytes / 4 + 1, 0);
    CHECK(run(scratch.data, bytes));
    require(is_right(), op);
    report<T>("CUB", op, shape, microseconds([&] { CHECK(run(scratch.data, bytes)); }));
}

template <class T>
std::vector<T> on_host(const Array<T>& x, size_t count) {
    std::vector<T> values(count);
    CHECK(cudaMemcpy(values.data(), x.data, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

template <class T>
__global__ void set_all(T* x, T value) { x[blockIdx.x * size_t(256) + threadIdx.x] = value; }

template <class T>
void scan(int count) {
    Array<T> x(count, 1), y(count, 2);
    std::conditional_t<std::is_integral_v<T>, T, double> sum = 0;
    for (int i = 0; i < count; ++i) sum += random_at<T>(1, i);
    measure<T>("cumsum", {size_t(count)},
               [&](void* scratch, size_t& bytes) { return cub::DeviceScan::InclusiveSum(scratch, bytes, x.data, y.data, count); },
               [&] { return close_to<T>(y[count - 1], sum); });
}

struct Above {
    float limit;
    __device__ bool operator()(float x) const { return x > limit; }
};

void select_half() {
    Array<float> x(len, 1), y(len, 2);
    Array<int> kept(1, 0);
    int expected = 0;
    for (int i = 0; i < len; ++i) expected += random_at<float>(1, i) > 0.5f;
    auto run = [&](void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, x.data, y.data, kept.data, len, Above{0.5f});
    };
    measure<float>("select", {len}, run, [&] { return kept[0] == expected; });
}

template <class T>
void sort(const char* op, int count, bool are_equal, bool has_values) {
    Array<T> keys(count, 1), sorted(count, 2), values(has_values ? count : 1, 3), moved(has_values ? count : 1, 4);
    if (are_equal) set_all<T><<<count / 256, 256>>>(keys.data, 7);
    auto run = [&](void* scratch, size_t& bytes) {
        if constexpr (sizeof(T) == 4)
            if (has_values)
                return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data, sorted.data, values.data, moved.data, count);
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.data, sorted.data, count);
    };
    measure<T>(op, {size_t(count)}, run, [&] {
        auto found = on_host(sorted, count);
        return std::is_sorted(found.begin(), found.end());
    });
}

void histogram(const char* op, int bins, bool in_one_bin) {
    Array<float> x(len, 1);
    Array<int> counts(bins, 0);
    if (in_one_bin) set_all<<<len / 256, 256>>>(x.data, 0.3f);
    int bin = 0.3f * bins, expected = 0;
    for (int i = 0; i < len; ++i) expected += in_one_bin || int(random_at<float>(1, i) * bins) == bin;
    auto run = [&](void* scratch, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, x.data, counts.data, bins + 1, 0.0f, 1.0f, len);
    };
    measure<float>(op, {len, size_t(bins)}, run, [&] { return counts[bin] == expected; });
}

// Segment i has `length(i)` elements, from i = 1.
template <class Length>
void segments(const char* op, std::vector<size_t> shape, Length length) {
    std::vector<int> ends{0};
    while (ends.back() < len) ends.push_back(std::min(len, ends.back() + length(ends.size())));
    const int count = ends.size() - 1;
    Array<float> x(len, 1), y(count, 2);
    Array<int> offsets(count + 1, 0);
    CHECK(cudaMemcpy(offsets.data, ends.data(), ends.size() * sizeof(int), cudaMemcpyHostToDevice));
    double last = 0;
    for (int i = ends[count - 1]; i < len; ++i) last += random_at<float>(1, i);
    auto run = [&](void* scratch, size_t& bytes) {
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x.data, y.data, count, offsets.data, offsets.data + 1);
    };
    measure<float>(op, shape, run, [&] { return close_to<float>(y[count - 1], last); });
}

}  // namespace cub_peers

void primitives() {
    using namespace cub_peers;
    scan<float>(len), scan<float>(1 << 20), scan<double>(len), scan<uint32_t>(len);
    select_half();
    for (int count : {len, 1 << 20}) sort<uint32_t>("sort", count, false, false);
    sort<uint64_t>("sort", len, false, false);
    sort<uint32_t>("sort_equal", len, true, false);
    sort<uint32_t>("sort_by_key", len, false, true);
    for (int bins : {256, 4096, 65536}) histogram("histogram", bins, false);
    for (int bins : {256, 65536}) histogram("histogram_one_bin", bins, true);
    for (int step : {32, 1024, 16384, 1 << 24}) segments("sum_segments", {len, size_t(step)}, [=](size_t) { return step; });
    segments("sum_segments_mixed", {len}, [](size_t i) { return int(1 / (random_at<double>(5, i) + 0x1p-24) - 1); });
}
