// Lets the harness call a host function of any signature, and learn whether it failed.
#pragma once

#if defined(__CUDA_ARCH__) || (defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDACC__))
#define WAVECHECK_CALL(index, ...)
#else

#include <exception>
#include <string>
#include <type_traits>
#include <utility>

namespace wavecheck {
namespace call {

// Why the call failed, or nothing.
template <class Result, class... Parameters, size_t... I>
std::string attempt(Result (*function)(Parameters...), void** arguments, std::index_sequence<I...>) {
    static_assert(std::is_void<Result>::value || std::is_enum<Result>::value ||
                      (std::is_integral<Result>::value && !std::is_same<Result, bool>::value),
                  "the function in `call` must return void, or an integer status that is 0 on success");
    (void)hipGetLastError();
    long long status = 0;
    try {
        if constexpr (std::is_void<Result>::value) function(*static_cast<Parameters*>(arguments[I])...);
        else status = static_cast<long long>(function(*static_cast<Parameters*>(arguments[I])...));
    } catch (const std::exception& error) {
        return std::string("threw an exception: ") + error.what();
    } catch (...) {
        return "threw an exception";
    }
    if (status != 0) return "returned the status " + std::to_string(status);
    // A refused `<<<>>>` tells no one else.
    const hipError_t error = hipGetLastError();
    return error == hipSuccess ? "" : std::string("left the error ") + hipGetErrorName(error);
}

template <class Result, class... Parameters> const char* run(Result (*function)(Parameters...), void** arguments) {
    static std::string failure;
    failure = attempt(function, arguments, std::index_sequence_for<Parameters...>{});
    return failure.c_str();
}

}  // namespace call
}  // namespace wavecheck

#define WAVECHECK_CALL(index, ...)                                                                    \
    extern "C" {                                                                                      \
    __attribute__((used, visibility("default"))) auto wavecheck_signature_##index =                   \
        ::wavecheck::signature::text_of<decltype(::wavecheck::signature::kernel_of(&__VA_ARGS__))>(); \
    __attribute__((visibility("default"))) const char* wavecheck_call_##index(void** arguments) {     \
        return ::wavecheck::call::run(&__VA_ARGS__, arguments);                                       \
    }                                                                                                 \
    }

#endif
