// What random expressions are written with. It is built for the host and for the device, and leaves nothing
// undefined, so both must give the same bits.

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f16 = _Float16;
using f32 = float;
using f64 = double;
using i16x2 = i16 __attribute__((ext_vector_type(2)));
using u16x2 = u16 __attribute__((ext_vector_type(2)));
using f16x2 = f16 __attribute__((ext_vector_type(2)));
using f32x2 = f32 __attribute__((ext_vector_type(2)));

#ifdef __HIP_DEVICE_COMPILE__
#define DEVICE __attribute__((device))
#else
#define DEVICE
#endif
#define INLINE DEVICE inline __attribute__((always_inline))
#define BITS(T) (8 * u32(sizeof(T)))

template <class T> constexpr bool is_float = __is_floating_point(T);
template <class T> constexpr bool is_float_pair = __is_same(T, f16x2) || __is_same(T, f32x2);

// A type in which sums and products wrap.
template <class T> INLINE auto wide(T a) {
  if constexpr (sizeof(T) == 8) return u64(a);
  else return u32(a);
}

// Every NaN becomes the same one.
template <class T> INLINE T plain(T a) { return a != a ? T(__builtin_nanf("")) : a; }

// A minimum may be either zero.
template <class T> INLINE T unsigned_zero(T a) { return a == 0 ? T(0) : a; }

template <class T> INLINE u64 bits(T a) {
  if constexpr (is_float_pair<T>) return bits(a[0]) | bits(a[1]) << 4 * sizeof(T);
  else if constexpr (__is_same(T, f16)) return __builtin_bit_cast(u16, plain(a));
  else if constexpr (__is_same(T, f32)) return __builtin_bit_cast(u32, plain(a));
  else if constexpr (__is_same(T, f64)) return __builtin_bit_cast(u64, plain(a));
  else if constexpr (__is_integral(T)) return u64(a);
  else return __builtin_bit_cast(u32, a);
}

// Where the device flushes a subnormal f32 by itself, the host does it here.
template <class T> INLINE T kept(T a) {
#if defined(FLUSHES) && !defined(__HIP_DEVICE_COMPILE__)
  if constexpr (__is_same(T, f32)) return __builtin_issubnormal(a) ? a * 0 : a;
  if constexpr (__is_same(T, f32x2)) return T{kept(a[0]), kept(a[1])};
#endif
  return a;
}

template <class T> INLINE T fused(T a, T b, T c) {
#ifndef __HIP_DEVICE_COMPILE__
  // The host would round twice, through f32.
  if constexpr (__is_same(T, f16)) return f16(__builtin_fma(a, b, c));
  if constexpr (__is_same(T, f16x2)) return T{fused<f16>(a.x, b.x, c.x), fused<f16>(a.y, b.y, c.y)};
#endif
  return __builtin_elementwise_fma(a, b, c);
}

INLINE f16 root(f16 a) { return __builtin_sqrtf16(a); }
INLINE f32 root(f32 a) { return __builtin_sqrtf(a); }
INLINE f64 root(f64 a) { return __builtin_sqrt(a); }

template <class T> INLINE T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : T(a / b); }
template <class T> INLINE T rest(T a, T b) { return b == 0 || b == T(-1) ? a : T(a % b); }
template <class T> INLINE T blend(T mask, T a, T b) { return T((mask & a) | (~mask & b)); }
template <class T> INLINE T choose(bool first, T a, T b) { return first ? a : b; }

template <class T> INLINE T median(T a, T b, T c) {
  T low = a < b ? a : b, high = a < b ? b : a, middle = high < c ? high : c;
  return low < middle ? middle : low;
}

template <class T> INLINE u32 overflows(T a, T b) {
  T dropped;
  u32 sum = __builtin_add_overflow(a, b, &dropped), difference = __builtin_sub_overflow(a, b, &dropped);
  return sum + 2 * difference + 4 * __builtin_mul_overflow(a, b, &dropped);
}

template <class T> INLINE u32 bit_counts(T a) {
  auto word = wide(a);
  return __builtin_popcountg(word) + 3 * __builtin_clzg(word, 70) + 5 * __builtin_ctzg(word, 80);
}

template <class T, class S> INLINE T truncated(S a) {
  constexpr f64 end = f64(1ull << (BITS(T) - 1)) * (T(-1) < 0 ? 1 : 2);
  return f64(a) < end && f64(a) > (T(-1) < 0 ? -end : -1) ? T(a) : T(7);
}

template <class T> DEVICE __attribute__((noinline)) void overwrite(T* place, T value) { *place = value; }

template <class T> DEVICE __attribute__((noinline)) T called(T a, T b, u32 choice) {
  if (choice & 1) overwrite(&a, b);
  return a;
}

template <class T> INLINE T indexed(T a, T b, T c, u32 written, u32 read) {
  T local[8] = {a, b, T(1), b, T(2), a, T(3), T(4)};
  local[written % 8] = c;
  return local[read % 8];
}

template <class T> INLINE T looped(T a, u32 count) {
  for (u32 turn = 0; turn < count % 4 && a % 5 != 0; ++turn) a = T(wide(a) * 3 + turn);
  return a;
}

// An input that differs from lane to lane, and one that is the same throughout a block.
#define LANE(T, column) (*(const T*)(in + (column) * ROWS + row))
#define SAME(T, column, first) (*(const T*)(in + (column) * ROWS + ((first) + block) % ROWS))

#ifdef __HIP_DEVICE_COMPILE__
#define CASE(name, ...)                                                                         \
  extern "C" __attribute__((global)) void name(const u64* __restrict in, u64* __restrict out) { \
    const u32 block = __builtin_amdgcn_workgroup_id_x();                                        \
    const u32 row = 64 * block + __builtin_amdgcn_workitem_id_x();                              \
    out[row] = bits(__VA_ARGS__);                                                               \
  }
#else
extern "C" long read(int, void*, unsigned long);
extern "C" long write(int, const void*, unsigned long);
static u64 in[COLUMNS * ROWS], out[ROWS];
static long loaded = read(0, in, sizeof in);

// Each case prints its results as the program starts.
#define CASE(name, ...)                                                                         \
  static long name = [] {                                                                       \
    for (u32 row = 0; row < ROWS; ++row) {                                                      \
      const u32 block = row / 64;                                                               \
      out[row] = bits(__VA_ARGS__);                                                             \
    }                                                                                           \
    return write(1, out, sizeof out);                                                           \
  }();

int main() { return loaded != sizeof in; }
#endif
