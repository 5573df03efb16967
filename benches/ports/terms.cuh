// The originals of kernels/src/terms.rs.

__device__ float turn(float x) { float sine, cosine; sincospif(x, &sine, &cosine); return sine + cosine; }
__device__ double turn(double x) { double sine, cosine; sincospi(x, &sine, &cosine); return sine + cosine; }

// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
template <class T> __device__ T normal(T d) {
    T k = 1 / (1 + T(0.2316419) * abs(d));
    T series = k * (T(0.3193815) + k * (T(-0.3565638) + k * (T(1.781478) + k * (T(-1.821256) + k * T(1.330274)))));
    T tail = T(0.3989423) * exp(T(-0.5) * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

template <class T> __device__ T call_price(T spot, T strike, T years) {
    T rate = 0.02, volatility = 0.3, spread = volatility * sqrt(years);
    T d = (log(spot / strike) + (rate + T(0.5) * volatility * volatility) * years) / spread;
    return spot * normal(d) - strike * exp(-rate * years) * normal(d - spread);
}

#define TERMS(X) \
    X(exp, exp(20 * x - 10)) \
    X(exp2, exp2(20 * x - 10)) \
    X(exp_m1, expm1(4 * x - 1)) \
    X(ln, log(100 * x)) \
    X(ln_1p, log1p(4 * x)) \
    X(log2, log2(100 * x)) \
    X(log10, log10(100 * x)) \
    X(powf, pow(10 * x, x + 1)) \
    X(rsqrt, rsqrt(x)) \
    X(cbrt, cbrt(100 * x)) \
    X(hypot, hypot(x, 1 - x)) \
    X(sin, sin(20 * x)) \
    X(tan, tan(3 * x / 2)) \
    X(sincospi, turn(10 * x)) \
    X(asin, asin(x)) \
    X(acos, acos(x)) \
    X(atan, atan(4 * x)) \
    X(atan2, atan2(x, 1 - 2 * x)) \
    X(sinh, sinh(4 * x)) \
    X(cosh, cosh(4 * x)) \
    X(tanh, tanh(3 * x)) \
    X(asinh, asinh(4 * x)) \
    X(acosh, acosh(4 * x + 1)) \
    X(atanh, atanh(x)) \
    X(erf, erf(3 * x)) \
    X(erfc, erfc(6 * x - 2)) \
    X(lgamma, lgamma(10 * x)) \
    X(rounding, floor(100 * x) + round(70 * x) + ceil(30 * x)) \
    X(sin_times_cos, sin(20 * x) * cos(7 * x)) \
    X(powf_plus_tanh, pow(10 * x, x + 1) + tanh(3 * x)) \
    X(black_scholes, call_price(5 + 25 * x, 1 + 20 * x, 1 + 9 * x)) \
    X(box_muller, sqrt(-2 * log(x)) * cos(T(6.25) * x))

#define KERNEL(name, term) \
    template <class T> __global__ void sum_of_##name(const T* start, size_t len, const unsigned*, T* sums, unsigned n) { \
        size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; \
        if (i >= len) return; \
        T x = start[i], sum = 0; \
        for (unsigned k = 0; k < n; k++, x += T(1) / 128) sum += term; \
        sums[i] = sum; \
    }
TERMS(KERNEL)
