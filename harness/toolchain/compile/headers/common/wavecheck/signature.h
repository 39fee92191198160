// Describes a kernel's parameters in a text constant, which the harness reads back from the built ELF.
// Code-object metadata would not do: it cannot tell `int` from `float`.
//
// Each type is one line, `KIND SIZE ALIGNMENT PARTS NAME`, and the lines of its parts follow it.
#pragma once

// The suite's own warning flags are not meant for this file.
#ifdef __GNUC__
#pragma GCC system_header
#endif
#ifdef __CUDACC__
#pragma nv_diag_suppress 1301  // The friend of `Slot` is meant to be no template.
#endif

#include "type_names.h"

namespace wavecheck {
namespace signature {

// With no `text`, it only counts.
struct Writer {
    char* text;
    unsigned length;

    constexpr void put(char c) {
        if (text) text[length] = c;
        ++length;
    }
    constexpr void number(size_t value) {
        if (value >= 10) number(value / 10);
        put(char('0' + value % 10));
    }
    constexpr void line(char kind, size_t size, size_t alignment, size_t parts, const char* name) {
        put(kind), put(' '), number(size), put(' '), number(alignment), put(' '), number(parts), put(' ');
        while (*name && *name != '=') ++name;
        while (*name) put(*name++);
        put('\n');
    }
};

template <class T> struct Tag { using type = T; };
template <class T> struct Bare : Tag<T> {};
template <class T> struct Bare<T&> : Bare<T> {};
template <class T> struct Bare<T&&> : Bare<T> {};
template <class T> struct Bare<const T> : Bare<T> {};
template <class T> struct Bare<volatile T> : Bare<T> {};
template <class T> struct Bare<const volatile T> : Bare<T> {};
template <class T> struct Bare<T* __restrict__> : Tag<T*> {};

template <class T> __host__ __device__ T& some();
template <class T> __host__ __device__ Bare<T> pointee(Tag<T*>);

// Each test is true where its expression compiles.
template <class T, size_t = sizeof(T)> constexpr bool is_complete(int) { return true; }
template <class T> constexpr bool is_complete(long) { return false; }
template <class T, class = decltype(some<T>()[0])> constexpr bool can_index(int) { return true; }
template <class T> constexpr bool can_index(long) { return false; }
template <class T, class = decltype(some<T>() % some<T>())> constexpr bool is_integer(int) { return true; }
template <class T> constexpr bool is_integer(long) { return false; }
template <class T, class = decltype(some<T>().x)> constexpr bool has_x(int) { return true; }
template <class T> constexpr bool has_x(long) { return false; }
template <class T> constexpr bool is_void(Tag<T>) { return false; }
constexpr bool is_void(Tag<void>) { return true; }
template <class T> constexpr bool is_pointer(Tag<T>) { return false; }
template <class T> constexpr bool is_pointer(Tag<T*>) { return true; }
template <class T> constexpr bool is_reference(Tag<T>) { return false; }
template <class T> constexpr bool is_reference(Tag<T&>) { return true; }
template <class T> constexpr bool is_reference(Tag<T&&>) { return true; }

// `Behind` is true beyond a pointer, where the pointers in a struct are not followed: a list would never end.
template <class T, bool Behind> constexpr void describe(Writer& out);

// Initialising field `I` of an aggregate from a `Field` defines `type_of` for its `Slot`, to return the field's type.
// Unlike a structured binding this copes with arrays, which take one `Field` for each element.
template <class Whole, int I> struct Slot {
    friend constexpr auto type_of(Slot);
};
template <class Whole, int I, class T> struct Fill {
    friend constexpr auto type_of(Slot<Whole, I>) { return Bare<T>{}; }
};
template <class Whole, int I> struct Field {
    // g++ also tries a whole array, which the first test rules out.
    template <class T, class = T (*)(), size_t = sizeof(Slot<Whole, I>) + sizeof(Fill<Whole, I, typename Bare<T>::type>)>
    __host__ __device__ operator T() const;
};

struct AnyField {
    template <class T> __host__ __device__ operator T() const;
};

template <int... I> struct Fields {};

constexpr int most_fields = 128;

template <class T, int... I, class = decltype(T{(void(I), AnyField{})..., AnyField{}})>
constexpr auto fields_of(Fields<I...>, int) {
    if constexpr (sizeof...(I) < most_fields) return fields_of<T>(Fields<I..., sizeof...(I)>{}, 0);
    else return Fields<>{};
}
template <class T, int... I> constexpr auto fields_of(Fields<I...> all, long) { return all; }

template <class T, bool Behind, int... I, class = decltype(T{Field<T, I>{}...})>
constexpr bool describe_fields(Writer& out, Fields<I...>, int) {
    if (sizeof...(I) == 0) return false;
    out.line('s', sizeof(T), alignof(T), sizeof...(I), name_of<T>());
    (describe<typename decltype(type_of(Slot<T, I>{}))::type, Behind>(out), ...);
    return true;
}
template <class T, bool Behind, class F> constexpr bool describe_fields(Writer&, F, long) { return false; }

template <class T, bool Behind> constexpr void describe(Writer& out) {
    if constexpr (is_void(Tag<T>{}) || is_reference(Tag<T>{}) || !is_complete<T>(0)) {
        out.line('o', 0, 1, 0, name_of<T>());
    } else if constexpr (__is_class(T) || __is_union(T)) {
        if constexpr (__is_class(T) && __is_aggregate(T)) {
            if (describe_fields<T, Behind>(out, decltype(fields_of<T>(Fields<>{}, 0)){}, 0)) return;
        }
        // HIP's vectors are no aggregates, but their first lane gives the element type.
        out.line('o', sizeof(T), alignof(T), has_x<T>(0), name_of<T>());
        if constexpr (has_x<T>(0)) describe<typename Bare<decltype(some<T>().x)>::type, Behind>(out);
    } else if constexpr (__is_enum(T)) {
        out.line('e', sizeof(T), alignof(T), 0, name_of<T>());
    } else if constexpr (is_pointer(Tag<T>{})) {
        out.line('p', sizeof(T), alignof(T), !Behind, name_of<T>());
        using Target = typename decltype(pointee(Tag<T>{}))::type;
        if constexpr (!Behind) describe<Target, !is_pointer(Tag<Target>{})>(out);
    } else if constexpr (can_index<T>(0)) {
        out.line('v', sizeof(T), alignof(T), 1, name_of<T>());
        describe<typename Bare<decltype(some<T>()[0])>::type, Behind>(out);
    } else if constexpr (is_integer<T>(0)) {
        out.line(T(-1) < T(1) ? 'i' : 'u', sizeof(T), alignof(T), 0, name_of<T>());
    } else {
        out.line('o', sizeof(T), alignof(T), 0, name_of<T>());
    }
}

template <unsigned N> struct Text {
    char text[N];
};

template <class... Parameters> struct Kernel {
    static constexpr unsigned write(char* text) {
        Writer out{text, 0};
        out.line('k', 0, 1, sizeof...(Parameters), "");
        (describe<Parameters, false>(out), ...);
        return out.length;
    }
};

template <class Result, class... Parameters>
__host__ __device__ Kernel<Parameters...> kernel_of(Result (*)(Parameters...));

template <class K> constexpr Text<K::write(nullptr)> text_of() {
    Text<K::write(nullptr)> result{};
    K::write(result.text);
    return result;
}

}  // namespace signature
}  // namespace wavecheck

#if defined(__CUDACC__)
#define WAVECHECK_EXPORT __device__
#elif defined(__HIP__) && !defined(WAVECHECK_SIMULATED)
#define WAVECHECK_EXPORT __device__ __attribute__((used))
#else
#define WAVECHECK_EXPORT __attribute__((used, visibility("default")))
#endif

// The text is made in a device variable's own initialiser: elsewhere clang hides device-only constructors.
#define WAVECHECK_SIGNATURE(index, ...)                                                               \
    extern "C" {                                                                                      \
    WAVECHECK_EXPORT auto wavecheck_signature_##index =                                               \
        ::wavecheck::signature::text_of<decltype(::wavecheck::signature::kernel_of(&__VA_ARGS__))>(); \
    }

// Instantiates a kernel, and leaves a reference to it from which its mangled name is read.
#define WAVECHECK_ADDRESS(index, ...)                                       \
    extern "C" {                                                            \
    WAVECHECK_EXPORT void* wavecheck_address_##index = (void*)&__VA_ARGS__; \
    }
