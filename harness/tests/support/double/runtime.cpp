// A test double of libamdhip64, compiled against AMD's header. It is no emulator: it knows the kernels
// of kernels.hip by name and does their work on the host.
// It plays what the virtual card cannot: a card that is taken for real, a clock that is counted, releases that CI
// cannot install, and a driver that breaks.
//
// DOUBLE_TARGET    the card's target id
// DOUBLE_MACHINE   the number by which ELF headers name that chip; code for another is refused
// DOUBLE_DOMAIN    the first part of the card's PCI address
// DOUBLE_NAME      what the runtime calls the card
// DOUBLE_VERSION   the release that it claims to be and whose timing it imitates, such as 60342134
// DOUBLE_FOLDER    gets `calls`, a log, and `wedged` once the card has stopped for good
// DOUBLE_SLOWDOWN  a factor on every kernel's time
// DOUBLE_STAMINA   how often a process can launch `tires`
// DOUBLE_MODE      hang-in-discovery, abort-in-discovery, negative-times, some-negative-times, no-graphs,
//                  slow-host, or fading, in which the card gets slower the longer a process uses it
#include <hip/hip_runtime_api.h>

#include <elf.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <vector>

using Work = std::vector<std::function<void()>>;

struct ihipStream_t {
    // Work waits here until someone waits for it, so a missing wait shows as stale data.
    Work queued;
    Work* capture = nullptr;
};
struct ihipEvent_t {
    hipStream_t stream = nullptr;
    double microseconds = 0;
    bool fenced = true;
};
struct ihipModule_t {
    std::string image;
};
struct ihipModuleSymbol_t {
    std::string name;
    double cost;
};

namespace {

constexpr size_t memory_bytes = size_t(1) << 30;
std::map<char*, size_t> allocations;
hipError_t sticky = hipSuccess;
double clock_microseconds = 0;
// When the host has finished the calls so far, by the device's clock. Only a slow host takes any time.
double host_microseconds = 0;

std::string setting(const char* name, const char* otherwise = "") {
    const char* value = std::getenv(name);
    return value ? value : otherwise;
}

bool mode(const char* name) { return setting("DOUBLE_MODE") == name; }
int version() { return std::stoi(setting("DOUBLE_VERSION", std::to_string(HIP_VERSION).c_str())); }
std::string file(const char* name) { return setting("DOUBLE_FOLDER") + "/" + name; }

void append(const char* name, const char* line) {
    if (FILE* log = std::fopen(file(name).c_str(), "a")) std::fprintf(log, "%s\n", line), std::fclose(log);
}

[[noreturn]] void hang() {
    for (;;) pause();
}

bool on_device(const void* address, size_t size) {
    auto found = allocations.upper_bound((char*)address);
    if (found == allocations.begin()) return false;
    --found;
    return (const char*)address + size <= found->first + found->second;
}

hipError_t enqueue(hipStream_t stream, bool valid, std::function<void()> work, bool capturable = true) {
    if (sticky) return sticky;
    if (!valid || !stream) return hipErrorInvalidValue;
    (stream->capture && capturable ? *stream->capture : stream->queued).push_back(std::move(work));
    return hipSuccess;
}

hipError_t copy(void* to, const void* from, size_t size, hipStream_t stream, bool valid) {
    return enqueue(stream, valid, [=] { std::memcpy(to, from, size), clock_microseconds += 1 + size * 1e-6; });
}

// `y += alpha * x` and its broken twins, over as many elements as there are threads.
void axpy(const std::string& name, float alpha, float* x, float* y, size_t count) {
    static int tiring_launches = 0;
    if (name == "wedges" || (name == "sticks" && count > 1000)) append("wedged", ""), hang();
    const auto has_other_inputs = [&] {
        static const std::vector<float> first(x, x + count);
        return first != std::vector<float>(x, x + count);
    };
    if (name == "faults" || (name == "tires" && ++tiring_launches > std::stoi(setting("DOUBLE_STAMINA", "20"))) || (name == "remembers" && has_other_inputs()) ||
        !on_device(x, 4 * count) || !on_device(y, 4 * count)) {
        sticky = hipErrorIllegalAddress;
        return;
    }
    const bool stores = name == "stores" || name == "scribbles" || name == "idles";
    if (name == "wrong") alpha = 1;
    for (size_t i = 0; i < count; ++i) y[i] = stores ? alpha * x[i] : y[i] + alpha * x[i];
    if (name == "scribbles") x[count / 2] = 7;
}

}  // namespace

hipError_t hipInit(unsigned) {
    if (mode("hang-in-discovery")) hang();
    if (mode("abort-in-discovery")) std::fputs("Cannot create a device\n", stderr), std::abort();
    return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int* version) { return *version = ::version(), hipSuccess; }
hipError_t hipGetDeviceCount(int* count) { return *count = 1, hipSuccess; }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) { return *device = 0, ordinal ? hipErrorInvalidDevice : hipSuccess; }
hipError_t hipSetDevice(int) { return hipSuccess; }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t) {
    return std::snprintf(name, size, "%s", setting("DOUBLE_NAME", "Test double").c_str()), hipSuccess;
}
hipError_t hipDeviceGetPCIBusId(char* id, int size, int) {
    return std::snprintf(id, size, "%s:03:00.0", setting("DOUBLE_DOMAIN", "0000").c_str()), hipSuccess;
}
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return *bytes = memory_bytes, hipSuccess; }
hipError_t hipMemGetInfo(size_t* free, size_t* total) { return *free = *total = memory_bytes, hipSuccess; }

// From HIP 6 on, the header renames this function and moves the field.
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
    std::memset(static_cast<void*>(properties), 'x', sizeof *properties);
    std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", setting("DOUBLE_TARGET").c_str());
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
    switch (attribute) {
    case hipDeviceAttributeMultiprocessorCount: return *value = 60, hipSuccess;
    case hipDeviceAttributeWarpSize: return *value = setting("DOUBLE_TARGET").find("gfx9") == 0 ? 64 : 32, hipSuccess;
    case hipDeviceAttributeL2CacheSize: return *value = 64 << 10, hipSuccess;
    case hipDeviceAttributeIntegrated: return *value = 0, hipSuccess;
    default: return hipErrorInvalidValue;
    }
}

const char* hipGetErrorName(hipError_t error) {
    switch (error) {
    case hipErrorIllegalAddress: return "hipErrorIllegalAddress";
    case hipErrorInvalidValue: return "hipErrorInvalidValue";
    case hipErrorOutOfMemory: return "hipErrorOutOfMemory";
    case hipErrorNoBinaryForGpu: return "hipErrorNoBinaryForGpu";
    default: return "hipErrorUnknown";
    }
}

hipError_t hipMalloc(void** address, size_t size) {
    append("calls", "hipMalloc");
    if (sticky) return sticky;
    if (size > memory_bytes || posix_memalign(address, 256, size)) return hipErrorOutOfMemory;
    return allocations[(char*)*address] = size, hipSuccess;
}

hipError_t hipFree(void* address) {
    if (!allocations.erase((char*)address)) std::abort();
    return std::free(address), sticky;
}

#if HIP_VERSION_MAJOR >= 7
using Source = const void*;
#else
using Source = void*;
#endif

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, Source from, size_t size, hipStream_t stream) {
    return copy(to, from, size, stream, on_device(to, size) && !on_device(from, size));
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t size, hipStream_t stream) {
    return copy(to, from, size, stream, on_device(from, size) && !on_device(to, size));
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size, hipStream_t stream) {
    return copy(to, from, size, stream, on_device(to, size) && on_device(from, size));
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t size, hipStream_t stream) {
    // A fill this large is only there to take time.
    if (mode("slow-host") && size >= 64 << 20) return enqueue(stream, on_device(to, size), [] { clock_microseconds += 250; });
    return enqueue(stream, on_device(to, size), [=] { std::memset(to, value, size), clock_microseconds += 1; });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
    append("calls", "hipModuleLoadData");
    const auto* header = static_cast<const Elf64_Ehdr*>(image);
    if (std::memcmp(image, ELFMAG, SELFMAG) || header->e_machine != EM_AMDGPU) return hipErrorInvalidImage;
    if ((header->e_flags & 0xff) != std::stoul(setting("DOUBLE_MACHINE"))) return hipErrorNoBinaryForGpu;
    const size_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
    return *module = new ihipModule_t{{static_cast<const char*>(image), size}}, hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) { return delete module, hipSuccess; }

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
    const std::string& image = module->image;
    if (image.find('\0' + std::string(name) + ".kd" + '\0') == image.npos) return hipErrorNotFound;
    // A variable called `percent_150` in the source makes its kernels take that share of the usual time.
    const size_t marker = image.find("percent_");
    const double percent = marker == image.npos ? 100 : std::atof(&image[marker + std::strlen("percent_")]);
    return *function = new ihipModuleSymbol_t{name, percent / 100 * std::stod(setting("DOUBLE_SLOWDOWN", "1"))}, hipSuccess;
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t) {
    return *value = 1024, attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                                 unsigned block_y, unsigned block_z, unsigned shared, hipStream_t stream, void** arguments,
                                 void** extra) {
    const bool valid = grid_x && block_x && grid_y * grid_z * block_y * block_z == 1 && shared <= 65536 && !extra;
    const auto covered = [&](int count) { return std::min<size_t>(count, size_t(grid_x) * block_x); };
    const ihipModuleSymbol_t kernel = *function;
    if (mode("slow-host")) usleep(200), host_microseconds += 200;
    const bool fades = mode("fading");
    const auto spend = [=, enqueued = stream && stream->capture ? 0 : host_microseconds](size_t count) {
        const double fading = fades ? std::min(1.5, 1 + clock_microseconds / 200e3) : 1;
        clock_microseconds = std::max(clock_microseconds, enqueued) + (20 + count * 1e-2) * kernel.cost * fading;
    };
    // Up to HIP 5.2 this call pays no heed to a capture.
    const auto dispatch = [&](auto work) { return enqueue(stream, valid, work, HIP_VERSION >= 50300000); };
    const float alpha = *static_cast<float*>(arguments[0]);
    float *x = *static_cast<float**>(arguments[1]), *y = *static_cast<float**>(arguments[2]);
    size_t count = covered(*static_cast<int*>(arguments[3]));
    if (kernel.name == "narrow") count = std::min<size_t>(count, 1000);
    if (kernel.name == "idles" && stream && stream->capture) count = 0;
    return dispatch([=] { axpy(kernel.name, alpha, x, y, count), spend(count); });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) { return *stream = new ihipStream_t, hipSuccess; }
hipError_t hipStreamDestroy(hipStream_t stream) { return delete stream, hipSuccess; }

hipError_t hipStreamSynchronize(hipStream_t stream) {
    if (stream->capture) return hipErrorStreamCaptureUnsupported;
    if (access(file("wedged").c_str(), F_OK) == 0) hang();
    for (auto& work : stream->queued) {
        if (!sticky) work();
    }
    host_microseconds = clock_microseconds;
    return stream->queued.clear(), sticky;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
    // hipEventDisableSystemFence, which came with 5.6.
    const unsigned unfenced = version() >= 50600000 ? 0x20000000 : 0;
    if (flags & ~unfenced) return hipErrorInvalidValue;
    return *event = new ihipEvent_t{nullptr, 0, !flags}, hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) { return delete event, hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t event) { return event->stream ? hipStreamSynchronize(event->stream) : hipSuccess; }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    *event = {stream, -1, event->fenced};
    const double fence = event->fenced && version() >= 50600000 ? 12 : 0;
    return enqueue(stream, true, [=] { event->microseconds = clock_microseconds += fence; });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
    static int calls = 0;
    if (!start->stream || !stop->stream) return hipErrorInvalidHandle;
    if (start->microseconds < 0 || stop->microseconds < 0) return hipErrorNotReady;
    const bool negative = mode("negative-times") || (mode("some-negative-times") && ++calls % 5 == 0);
    return *milliseconds = (stop->microseconds - start->microseconds) / (negative ? -1000 : 1000), hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
    if (mode("no-graphs")) return hipErrorNotSupported;
    return stream->capture = new Work, hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
    *graph = reinterpret_cast<hipGraph_t>(stream->capture);
    return stream->capture = nullptr, *graph ? hipSuccess : hipErrorIllegalState;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* instance, hipGraph_t graph, unsigned long long) {
    return *instance = reinterpret_cast<hipGraphExec_t>(new Work(*reinterpret_cast<Work*>(graph))), hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
    for (auto& work : *reinterpret_cast<Work*>(instance)) enqueue(stream, true, work);
    // 6.3 holds the stream until a callback has run on the host.
    if (version() / 100000 == 603) enqueue(stream, true, [] { clock_microseconds += 120; });
    return sticky;
}

hipError_t hipGraphDestroy(hipGraph_t graph) { return delete reinterpret_cast<Work*>(graph), hipSuccess; }
hipError_t hipGraphExecDestroy(hipGraphExec_t instance) { return delete reinterpret_cast<Work*>(instance), hipSuccess; }
