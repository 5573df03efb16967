// The originals of kernels/src/programs.rs: textbook kernels, written as a course would write them.

#define ARGUMENTS const float *x, size_t len, const unsigned *picks, float *y, unsigned size
#define INDEX(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

__global__ void saxpy(ARGUMENTS) {
    for (size_t i = INDEX(x); i < len; i += gridDim.x * blockDim.x) y[i] = 0.5f * x[i] + y[i];
}

__global__ void matmul(ARGUMENTS) {
    int n = size, row = INDEX(y), col = INDEX(x);
    const float *a = x, *b = x + n * n;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    y[row * n + col] = sum;
}

__global__ void tiled_matmul(ARGUMENTS) {
    __shared__ float left[16 * 16], right[16 * 16];
    int n = size, row = INDEX(y), col = INDEX(x), tx = threadIdx.x, ty = threadIdx.y;
    const float *a = x, *b = x + n * n;
    float sum = 0;
    for (int tile = 0; tile < n / 16; tile++) {
        left[ty * 16 + tx] = a[row * n + tile * 16 + tx];
        right[ty * 16 + tx] = b[(tile * 16 + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[ty * 16 + k] * right[k * 16 + tx];
        __syncthreads();
    }
    y[row * n + col] = sum;
}

__global__ void tiled_transpose(ARGUMENTS) {
    __shared__ float tile[32 * 33];
    int n = size, tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (int j = 0; j < 32; j += 8) tile[(ty + j) * 33 + tx] = x[(top + ty + j) * n + left + tx];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) y[(left + ty + j) * n + top + tx] = tile[tx * 33 + ty + j];
}

__global__ void tiled_n_body(ARGUMENTS) {
    __shared__ float bodies[256 * 4];
    int n = size, i = INDEX(x), t = threadIdx.x;
    float px = x[4 * i], py = x[4 * i + 1], pz = x[4 * i + 2], ax = 0, ay = 0, az = 0;
    for (int tile = 0; tile < n / 256; tile++) {
        for (int c = 0; c < 4; c++) bodies[4 * t + c] = x[4 * (tile * 256 + t) + c];
        __syncthreads();
        for (int j = 0; j < 256; j++) {
            float dx = bodies[4 * j] - px, dy = bodies[4 * j + 1] - py, dz = bodies[4 * j + 2] - pz;
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        __syncthreads();
    }
    y[3 * i] = fabsf(ax), y[3 * i + 1] = fabsf(ay), y[3 * i + 2] = fabsf(az);
}

__global__ void gather(ARGUMENTS) {
    int n = size, i = INDEX(x);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += x[picks[i * n + k]];
    y[i] = sum;
}

__global__ void mandelbrot(ARGUMENTS) {
    int n = size, row = INDEX(y), col = INDEX(x), count = 0;
    float cr = 3.0f * col / n - 2, ci = 3.0f * row / n - 1.5f, re = 0, im = 0;
    for (; count < 256 && re * re + im * im < 4; count++) {
        float next = re * re - im * im + cr;
        im = 2 * re * im + ci, re = next;
    }
    y[row * n + col] = count;
}

__global__ void tree_sum(ARGUMENTS) {
    __shared__ float partial[256];
    int t = threadIdx.x;
    partial[t] = x[INDEX(x)];
    __syncthreads();
    for (int gap = 128; gap > 0; gap /= 2) {
        if (t < gap) partial[t] += partial[t + gap];
        __syncthreads();
    }
    if (t == 0) y[blockIdx.x] = partial[0];
}

__global__ void block_scan(ARGUMENTS) {
    __shared__ float first[256], second[256];
    float *from = first, *to = second;
    int t = threadIdx.x;
    from[t] = x[INDEX(x)];
    __syncthreads();
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        to[t] = t >= gap ? from[t] + from[t - gap] : from[t];
        __syncthreads();
        float* written = to;
        to = from, from = written;
    }
    y[INDEX(x)] = from[t];
}

__global__ void bitonic_sort(ARGUMENTS) {
    __shared__ float keys[256];
    int t = threadIdx.x;
    keys[t] = x[INDEX(x)];
    __syncthreads();
    for (int run = 2; run <= 256; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            int other = t ^ gap;
            if (other > t) {
                float a = keys[t], b = keys[other];
                if ((a > b) == ((t & run) == 0)) keys[t] = b, keys[other] = a;
            }
            __syncthreads();
        }
    }
    y[INDEX(x)] = keys[t];
}

__global__ void histogram(ARGUMENTS) {
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = INDEX(x); i < len; i += gridDim.x * blockDim.x) atomicAdd(&counts[picks[i] % 256], 1);
    __syncthreads();
    atomicAdd(&y[threadIdx.x], float(counts[threadIdx.x]));
}

__global__ void tiled_filter(ARGUMENTS) {
    __shared__ float window[256 + 32];
    int t = threadIdx.x, i = INDEX(x);
    window[t] = x[i];
    if (t < 32) window[256 + t] = i + 256 < len ? x[i + 256] : 0;
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 33; k++) sum += window[t + k] * float(k + 1);
    y[i] = sum;
}

__global__ void blur(ARGUMENTS) {
    int n = size, row = INDEX(y), col = INDEX(x);
    if (row < 2 || row >= n - 2 || col < 2 || col >= n - 2) return;
    float sum = 0;
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 5; j++) sum += x[(row + i - 2) * n + col + j - 2];
    y[row * n + col] = sum * 0.04f;
}

__global__ void heat_3d(ARGUMENTS) {
    int n = size, row = INDEX(y), col = INDEX(x);
    if (row < 1 || row >= n - 1 || col < 1 || col >= n - 1) return;
    for (int slice = 1; slice < n - 1; slice++) {
        int i = (slice * n + row) * n + col;
        y[i] = 0.4f * x[i] + 0.1f * (x[i - 1] + x[i + 1] + x[i - n] + x[i + n] + x[i - n * n] + x[i + n * n]);
    }
}

__global__ void softmax(ARGUMENTS) {
    int n = size, start = INDEX(x) / 32 * n, lane = threadIdx.x % 32;
    float top = -INFINITY, sum = 0;
    for (int k = lane; k < n; k += 32) top = fmaxf(top, x[start + k]);
    for (int gap = 16; gap > 0; gap /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, gap));
    for (int k = lane; k < n; k += 32) sum += expf(x[start + k] - top);
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(~0u, sum, gap);
    for (int k = lane; k < n; k += 32) y[start + k] = expf(x[start + k] - top) / sum;
}

__global__ void darts(ARGUMENTS) {
    unsigned state = picks[INDEX(x)] + 1, hits = 0;
    for (unsigned k = 0; k < size; k++) {
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        float u = (state >> 16) / 65536.0f, v = (state & 65535) / 65536.0f;
        hits += u * u + v * v < 1;
    }
    y[INDEX(x)] = hits;
}
