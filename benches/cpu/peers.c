// The loops that a scientist would write for the CPU: cc -O3 -march=native -fopenmp -fno-math-errno.
// Prints one JSON object per line, for the operation that it is given.
// It is compiled once with -DT=float and once with -DT=double.
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The least microseconds of at least five runs of the statement, which together last at least 0.3 s.
#define BEST(...)                                                           \
    ({                                                                      \
        double least = INFINITY, began = omp_get_wtime();                   \
        for (int run = 0; run < 5 || omp_get_wtime() - began < 0.3; run++) { \
            double start = omp_get_wtime();                                 \
            __VA_ARGS__;                                                    \
            least = fmin(least, 1e6 * (omp_get_wtime() - start));           \
        }                                                                   \
        least;                                                              \
    })

static const char *chosen;

static int wants(const char *op) { return strcmp(op, chosen) == 0; }

// Numbers in [0, 1). Each page is first touched by the thread that will use it.
static T *random_array(long len, unsigned long seed) {
    T *x = malloc(len * sizeof(T));
#pragma omp parallel for
    for (long i = 0; i < len; i++) {
        unsigned long bits = (seed + i) * 0x9e3779b97f4a7c15;
        x[i] = ((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 40) / (T)(1 << 24);
    }
    return x;
}

// `result` keeps the work from being optimised away.
static void report(const char *peer, const char *op, const char *shape, double microseconds, double result) {
    if (!isfinite(result)) exit(1);
    printf("{\"peer\": \"%s\", \"op\": \"%s\", \"dtype\": \"f%zu\", \"shape\": [%s], \"microseconds\": %g}\n", peer, op, 8 * sizeof(T), shape, microseconds);
}

typedef void Step(const T *restrict u, T *restrict next, const T *restrict k, long n);

static void heat(const T *restrict u, T *restrict next, const T *restrict k, long n) {
#pragma omp parallel for
    for (long y = 1; y < n - 1; y++)
        for (long i = y * n + 1; i < y * n + n - 1; i++) next[i] = u[i] + (T)0.2 * ((u[i - n] + u[i - 1]) + (u[i + 1] + u[i + n]) - 4 * u[i]);
}

static void heat_3d(const T *restrict u, T *restrict next, const T *restrict k, long n) {
#pragma omp parallel for
    for (long z = 1; z < n - 1; z++)
        for (long y = z * n + 1; y < z * n + n - 1; y++)
            for (long i = y * n + 1; i < y * n + n - 1; i++)
                next[i] = u[i] + (T)0.1 * ((u[i - n] + u[i - 1]) + (u[i + 1] + u[i + n]) + (u[i - n * n] + u[i + n * n]) - 6 * u[i]);
}

// A face has the arithmetic mean of its cells' conductivities. That takes no division, so it is less work than ours.
static void conduction(const T *restrict u, T *restrict next, const T *restrict k, long n) {
#pragma omp parallel for
    for (long y = 1; y < n - 1; y++)
        for (long i = y * n + 1; i < y * n + n - 1; i++)
            next[i] = u[i] + (T)0.05 * ((k[i] + k[i + 1]) * (u[i + 1] - u[i]) + (k[i] + k[i - 1]) * (u[i - 1] - u[i]) +
                                        (k[i] + k[i + n]) * (u[i + n] - u[i]) + (k[i] + k[i - n]) * (u[i - n] - u[i]));
}

// The same with the harmonic mean, as ours has. `k` holds the resistivities.
static void conduction_in_series(const T *restrict u, T *restrict next, const T *restrict k, long n) {
    const T weight = 0.0001;
#pragma omp parallel for
    for (long y = 1; y < n - 1; y++)
        for (long i = y * n + 1; i < y * n + n - 1; i++)
            next[i] = u[i] + weight / (k[i] + k[i + 1]) * (u[i + 1] - u[i]) + weight / (k[i] + k[i - 1]) * (u[i - 1] - u[i]) +
                      weight / (k[i] + k[i + n]) * (u[i + n] - u[i]) + weight / (k[i] + k[i - n]) * (u[i - n] - u[i]);
}

// Of order 8 in space. `old` becomes the new field.
static void wave(const T *restrict u, T *restrict old, const T *restrict c, long n) {
    static const T weights[5] = {-205. / 72, 8. / 5, -1. / 5, 8. / 315, -1. / 560};
#pragma omp parallel for
    for (long y = 4; y < n - 4; y++)
        for (long i = y * n + 4; i < y * n + n - 4; i++) {
            T sum = 2 * weights[0] * u[i];
            for (int r = 1; r <= 4; r++) sum += weights[r] * (u[i - r] + u[i + r] + u[i - r * n] + u[i + r * n]);
            old[i] = 2 * u[i] - old[i] + (T)0.1 * c[i] * sum;
        }
}

// On 1001 rows of n. It leaves out the cells at the sides, which ours wraps round.
static void fisher(const T *restrict u, T *restrict next, const T *restrict growth, long n) {
#pragma omp parallel for
    for (long y = 1; y < 1000; y++)
        for (long i = y * n + 1; i < y * n + n - 1; i++) {
            T sides = (u[i - n] + u[i + n]) + (u[i - 1] + u[i + 1]), corners = (u[i - n - 1] + u[i - n + 1]) + (u[i + n - 1] + u[i + n + 1]);
            next[i] = u[i] + (T)0.02 * (4 * sides + corners - 20 * u[i]) + (T)0.01 * growth[i] * u[i] * (1 - u[i]);
        }
}

static void solver(const char *peer, const char *op, const char *shape, Step *step, long n, long cells) {
    if (!wants(op)) return;
    T *u = random_array(cells, 1), *next = random_array(cells, 1), *k = random_array(cells, cells);
    int steps = cells < 1 << 20 ? 2000 : 100;
    double time = BEST(for (int pair = 0; pair < steps / 2; pair++) step(u, next, k, n), step(next, u, k, n));
    report(peer, op, shape, time / steps, u[cells / 2 + n / 2]);
    free(u), free(next), free(k);
}

static void axpy(T a, const T *restrict x, T *restrict y, long len) {
#pragma omp parallel for
    for (long i = 0; i < len; i++) y[i] += a * x[i];
}

static void blend(T weight, const T *restrict x, T *restrict y, long len) {
#pragma omp parallel for
    for (long i = 0; i < len; i++) y[i] = sqrtf(weight * x[i] * x[i] + (1 - weight) * y[i] * y[i]);
}

static double sum(const T *x, long len) {
    double total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (long i = 0; i < len; i++) total += x[i];
    return total;
}

static double distance(const T *x, const T *y, long len) {
    double total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (long i = 0; i < len; i++) total += (double)(x[i] - y[i]) * (x[i] - y[i]);
    return total;
}

static void elementwise(void) {
    if (!(wants("axpy") || wants("map") || wants("sum") || wants("reduce") || wants("kernel"))) return;
    const long len = 1 << 26;
    T *x = random_array(len, 1), *y = random_array(len, len);
    double total = 0, time = 0;
    if (wants("axpy")) time = BEST(axpy(0.5, x, y, len));
    if (wants("map")) time = BEST(blend(0.25, x, y, len));
    if (wants("sum")) time = BEST(total += sum(x, len));
    if (wants("reduce")) time = BEST(total += distance(x, y, len));
    if (wants("kernel")) time = BEST(axpy(0.5, x, y, len / 4));
    report("C", chosen, wants("kernel") ? "16777216" : "67108864", time, total + y[0]);
    if (!wants("kernel")) return;
    omp_set_num_threads(1);
    time = BEST(axpy(0.5, x, y, len / 4));
    report("C on one core,", "kernel", "16777216", time, y[0]);
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    chosen = arguments[1];
    solver("C, harmonic", "conduction", "2048, 2048", conduction_in_series, 2048, 2048 * 2048);
    solver("C, arithmetic", "conduction", "2048, 2048", conduction, 2048, 2048 * 2048);
    solver("C", "wave", "2048, 2048", wave, 2048, 2048 * 2048);
    if (sizeof(T) == 8) {
        solver("C", "heat", "256, 256", heat, 256, 256 * 256);
        solver("C", "heat", "4096, 4096", heat, 4096, 4096 * 4096);
        solver("C", "heat", "256, 256, 256", heat_3d, 256, 256 * 256 * 256);
    } else {
        solver("C", "own_stencil", "1001, 1503", fisher, 1503, 1001 * 1503);
        elementwise();
    }
}
