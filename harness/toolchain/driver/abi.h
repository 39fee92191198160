// Compares a vendor's declaration of a function with the driver's table, as far as a call can tell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// Each of the table's types is a test of the vendor's type in its place.
template <class Own> struct Is {
    template <class T> static constexpr bool test = std::is_same_v<std::remove_const_t<T>, Own>;
};
struct c_int {
    template <class T> static constexpr bool test = std::is_same_v<T, int> || (std::is_enum_v<T> && sizeof(T) == 4);
};
struct u64 {
    // comgr wraps its handles in a struct, which is passed as its one member is.
    template <class T> static constexpr bool test = sizeof(T) == 8 && (std::is_unsigned_v<T> || std::is_class_v<T>);
};
struct Address {
    template <class T> static constexpr bool test = std::is_same_v<T, void*> || std::is_same_v<T, unsigned long long>;
};
struct Handle {
    template <class T> static constexpr bool test = std::is_pointer_v<T> && std::is_class_v<std::remove_pointer_t<T>>;
};
struct c_void {
    template <class T> static constexpr bool test = std::is_void_v<T> || std::is_class_v<T>;
};
using c_uint = Is<unsigned>;
using c_char = Is<char>;
using u8 = Is<unsigned char>;
using usize = Is<std::size_t>;
using f32 = Is<float>;
using ReadCode = Is<std::uint64_t (*)(std::uint64_t, char*, std::uint64_t, void*)>;
using PrintText = Is<void (*)(const char*, void*)>;
using PrintAddress = Is<void (*)(std::uint64_t, void*)>;

template <class Target> struct Pointer {
    template <class T>
    static constexpr bool test = std::is_pointer_v<T> && Target::template test<std::remove_const_t<std::remove_pointer_t<T>>>;
};

template <class Result, class... Parameters, class R, class... P> constexpr bool agrees(R (*)(P...)) {
    if constexpr (sizeof...(Parameters) != sizeof...(P)) return false;
    else return Result::template test<R> && (Parameters::template test<P> && ...);
}

// The name that a header's macros turn `name` into, which is the symbol that a C program would link to.
#define SPELLED(name) #name
#define SYMBOL(name) SPELLED(name)
constexpr bool same_text(const char* a, const char* b) { return *a == *b && (!*a || same_text(a + 1, b + 1)); }
