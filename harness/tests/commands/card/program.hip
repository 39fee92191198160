// A HIP program with one scene for each thing that the virtual card must do or find. Its argument names the scene.
#include <hip/hip_runtime.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) \
    if (!(condition)) fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition), exit(7)
#define HIP(call) REQUIRE((call) == hipSuccess)

namespace demo {
template <class T> __global__ void twice(const T* x, T* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i];
}
}  // namespace demo

struct Padded {
    char tag;
    double value;
};

__device__ int counter = 40;

__global__ void count() { atomicAdd(&counter, 1); }
__global__ void accumulate(const int* x, int* y) { y[threadIdx.x] += x[threadIdx.x]; }
__global__ void move(const int* x, int* y) { y[threadIdx.x] = x[threadIdx.x]; }
__global__ void gather(const int* at, const int* x, int* y) { y[threadIdx.x] = x[at[threadIdx.x] & 63]; }
__global__ void set_fields(Padded* y) { y[threadIdx.x].tag = 'a', y[threadIdx.x].value = threadIdx.x; }
__global__ void move_padded(const Padded* x, Padded* y) { __builtin_memcpy(y + threadIdx.x, x + threadIdx.x, sizeof *y); }
__global__ void say(int number) { printf("thread %d says %d, %s\n", (int)threadIdx.x, number, "at a length that takes several packets"); }
__global__ void insist(int number) { assert(number == 1); }
__global__ void raise_flag(int* flag) { __atomic_store_n(flag, 1, __ATOMIC_RELEASE); }
__global__ void await(const volatile int* flag, int* y) {
    while (!*flag) {}
    *y = 5;
}
__global__ void endless(unsigned* y) {
    unsigned odd = *y | 1;
    while (odd) {
        odd *= odd + 2;
        asm volatile("");
    }
    *y = odd;
}
__global__ void use_scratch(const int* x, int* y) {
    volatile int own[300];
    for (int i = 0; i < 300; i++) own[i] = i * x[1];
    y[threadIdx.x] = own[x[threadIdx.x]];
}
__global__ void reverse(const int* x, int* y, bool synchronised) {
    extern __shared__ int held[];
    held[127 - threadIdx.x] = x[threadIdx.x];
    if (synchronised) __syncthreads();
    y[threadIdx.x] = held[threadIdx.x];
}
__global__ void total(const int* x, float* y, int n) {
    float sum;
    for (int i = 0; i < n; i++) sum += x[i];
    y[threadIdx.x] = sum;
}
template <class T> __global__ void sample(hipTextureObject_t texture, int* y) { *y = tex1Dfetch<T>(texture, 1); }
__global__ void unheard_of() { asm volatile("s_rfe_b64 s[0:1]"); }

constexpr int N = 100;

template <class T = int> T* fresh(size_t count) {
    T* pointer;
    HIP(hipMalloc(&pointer, count * sizeof(T)));
    return pointer;
}

int* iota(int count) {
    int *host = new int[count], *device = fresh(count);
    for (int i = 0; i < count; i++) host[i] = i;
    HIP(hipMemcpy(device, host, count * sizeof(int), hipMemcpyHostToDevice));
    return device;
}

template <class T> T* fetched(const T* device, size_t count) {
    T* host = new T[count];
    HIP(hipMemcpy(host, device, count * sizeof(T), hipMemcpyDeviceToHost));
    return host;
}

void copies() {
    // The sizes take the runtime's kernels, its staging buffers, and pinning.
    for (int count : {3, 5000, 600000}) {
        int *x = iota(count), *y = fresh(count);
        if (count < 10000) HIP(hipMemcpy(y, x, count * sizeof(int), hipMemcpyDeviceToDevice));
        REQUIRE(fetched(count < 10000 ? y : x, count)[count - 1] == count - 1);
        HIP(hipFree(x));
    }
    int *x = iota(N), *pinned, corner[2][3];
    HIP(hipMemset(x + 1, 1, 5));
    REQUIRE(fetched(x, N)[1] == 0x01010101 && fetched(x, N)[3] == 3);
    HIP(hipHostMalloc(&pinned, sizeof corner));
    HIP(hipMemcpy2D(pinned, 12, x + 24, 40, 12, 2, hipMemcpyDeviceToHost));
    REQUIRE(pinned[0] == 24 && pinned[5] == 36);
}

void kinds_of_memory() {
    int *x = iota(N), *managed, *registered = (int*)aligned_alloc(4096, 4096), *seen, total;
    HIP(hipMallocManaged(&managed, N * sizeof(int)));
    HIP(hipHostRegister(registered, 4096, hipHostRegisterDefault));
    HIP(hipHostGetDevicePointer((void**)&seen, registered, 0));
    demo::twice<<<1, 128>>>(x, managed, N);
    demo::twice<<<1, 128>>>(managed, seen, N);
    use_scratch<<<1, 64>>>(x, managed);
    count<<<1, 2>>>();
    HIP(hipMemcpyFromSymbol(&total, HIP_SYMBOL(counter), sizeof total));
    REQUIRE(registered[99] == 396 && managed[63] == 63 && total == 42);
}

template <class T> void texture_of() {
    T values[3] = {1, T(-2), 3}, *x = fresh<T>(3);
    HIP(hipMemcpy(x, values, sizeof values, hipMemcpyHostToDevice));
    hipResourceDesc resource{hipResourceTypeLinear};
    resource.res.linear = {x, hipCreateChannelDesc<T>(), sizeof values};
    hipTextureDesc plain{};
    hipTextureObject_t texture;
    HIP(hipCreateTextureObject(&texture, &resource, &plain, nullptr));
    int* y = fresh(1);
    sample<T><<<1, 1>>>(texture, y);
    REQUIRE(*fetched(y, 1) == values[1]);
}

void streams() {
    hipStream_t first, second;
    hipEvent_t start, end;
    int *flag, *y = fresh(1);
    Padded* other = fresh<Padded>(1);
    float milliseconds;
    HIP(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
    HIP(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    HIP(hipEventCreate(&start));
    HIP(hipEventCreate(&end));
    HIP(hipHostMalloc(&flag, 2 * sizeof(int)));
    flag[0] = flag[1] = 0;
    // One kernel waits for the host, and the next for a kernel that is launched after it.
    HIP(hipEventRecord(start, first));
    await<<<1, 1, 0, first>>>(flag, y);
    await<<<1, 1, 0, first>>>(flag + 1, y);
    HIP(hipEventRecord(end, first));
    usleep(20000);
    REQUIRE(hipEventQuery(end) == hipErrorNotReady);
    // However much else happens first.
    for (int i = 0; i < 12; i++) fresh(1);
    flag[0] = 1;
    for (int i = 0; i < 12; i++) set_fields<<<1, 1, 0, second>>>(other);
    raise_flag<<<1, 1, 0, second>>>(flag + 1);
    HIP(hipEventSynchronize(end));
    HIP(hipEventElapsedTime(&milliseconds, start, end));
    REQUIRE(milliseconds > 0 && *fetched(y, 1) == 5);
}

void padding() {
    Padded *x = fresh<Padded>(8), *y = fresh<Padded>(9);
    set_fields<<<1, 8>>>(x);
    move_padded<<<1, 8>>>(x, y);
    REQUIRE(fetched(y, 9)[7].value == 7);
    // Nor is it a bug to compute on unwritten memory, if the result is dropped.
    accumulate<<<1, 64>>>(iota(64), fresh(64));
}

int main(int, char** words) {
    auto is = [&](const char* scene) { return !strcmp(words[1], scene); };
    if (is("host-only")) return 0;
    int *x = iota(128), *y = fresh(N);
    if (is("right") || is("exit-5")) {
        for (int i = 0; i < 3; i++) demo::twice<<<2, 64>>>(x, y, N);
        REQUIRE(fetched(y, N)[99] == 198);
    }
    if (is("services")) copies(), kinds_of_memory(), streams(), padding();
    if (is("services")) texture_of<char>(), texture_of<unsigned char>(), texture_of<short>(), texture_of<unsigned short>();
    if (is("printf")) {
        puts("before");
        say<<<1, 2>>>(42);
        HIP(hipDeviceSynchronize());
        puts("after");
    }
    if (is("never-stored")) REQUIRE(fetched(y, N)[0] == 0);
    if (is("store-past")) for (int i = 0; i < 3; i++) demo::twice<<<1, 128>>>(x, y, N + 1);
    if (is("store-past-page")) demo::twice<<<9, 128>>>(iota(1025), fresh(1024), 1025), fresh(1024);
    if (is("load-past")) move<<<1, 64>>>(x + 65, y);
    if (is("load-past-padding")) move<<<1, 64>>>(fresh(63), y);
    if (is("store-past-pinned") || is("store-past-managed")) {
        HIP(is("store-past-pinned") ? hipHostMalloc(&y, N * sizeof(int)) : hipMallocManaged(&y, N * sizeof(int)));
        demo::twice<<<1, 128>>>(x, y, N + 1);
    }
    if (is("unwritten-register")) {
        total<<<1, 64>>>(x, (float*)y, N);
        fetched(y, 64);
    }
    if (is("unwritten-shift")) {
        demo::twice<<<1, 128>>>(y, x, N);
        fetched(x, N);
    }
    if (is("after-free")) {
        HIP(hipFree(x));
        iota(128);
        move<<<1, 64>>>(x, y);
    }
    if (is("unwritten-sum")) {
        int* further = fresh(64);
        accumulate<<<1, 64>>>(x, y);
        HIP(hipMemcpy(further, y, 256, hipMemcpyDeviceToDevice));
        fetched(further, 64);
    }
    if (is("unwritten-index")) {
        int* at = fresh(64);
        move<<<1, 64>>>(y, at);
        gather<<<1, 64>>>(at, x, fresh(64));
    }
    if (is("race")) reverse<<<1, 128, 512>>>(x, fresh(128), false);
    if (is("no-wait")) {
        for (int i = 0; i < 50; i++) demo::twice<<<1, 128>>>(x, y, N + i / 49);
        return 0;
    }
    if (is("quits")) {
        demo::twice<<<1, 128>>>(x, y, N);
        HIP(hipDeviceSynchronize());
        endless<<<1, 1>>>((unsigned*)x);
        (void)hipStreamQuery(0);
        _exit(0);
    }
    if (is("wild")) move<<<1, 64>>>(x, (int*)0x1000);
    if (is("assert")) insist<<<1, 1>>>(2);
    if (is("unsupported")) unheard_of<<<1, 1>>>();
    if (is("endless")) {
        printf("%d\n", getpid()), fflush(stdout);
        endless<<<1, 1>>>((unsigned*)x);
    }
    // Its status is dropped, as careless programs do.
    (void)hipDeviceSynchronize();
    puts("done");
    return is("exit-5") ? 5 : 0;
}
