// Calls Debian's rocRAND and rocSPARSE, as they are packaged, and checks their kernels' results on the host.
// ci/check-emulator runs it on the virtual card.
#include <hip/hip_runtime_api.h>
#include <rocrand/rocrand.h>
#include <rocsparse/rocsparse.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

#define REQUIRE(condition) \
    if (!(condition)) std::fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition), std::exit(7)
#define CALL(call) REQUIRE((call) == 0)

template <class T> T* fresh(size_t count) {
    T* device;
    CALL(hipMalloc((void**)&device, count * sizeof(T)));
    return device;
}

template <class T> T* uploaded(const std::vector<T>& host) {
    T* device = fresh<T>(host.size());
    CALL(hipMemcpy(device, host.data(), host.size() * sizeof(T), hipMemcpyHostToDevice));
    return device;
}

template <class T> std::vector<T> fetched(const T* device, size_t count) {
    std::vector<T> host(count);
    CALL(hipMemcpy(host.data(), device, count * sizeof(T), hipMemcpyDeviceToHost));
    return host;
}

void random_numbers() {
    constexpr size_t count = 1 << 16;
    rocrand_generator philox;
    CALL(rocrand_create_generator(&philox, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
    CALL(rocrand_set_seed(philox, 0));
    unsigned* words = fresh<unsigned>(count);
    CALL(rocrand_generate(philox, words, count));
    // Random123's published answer for a key and a counter of zero.
    REQUIRE((fetched(words, 4) == std::vector<unsigned>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));

    double* numbers = fresh<double>(count);
    CALL(rocrand_generate_normal_double(philox, numbers, count, 3, 2));
    const std::vector<double> normal = fetched(numbers, count);
    const double mean = std::accumulate(normal.begin(), normal.end(), 0.0) / count;
    const double square = std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0) / count;
    // Each bound is five standard errors.
    REQUIRE(std::abs(mean - 3) < 0.04 && std::abs(square - mean * mean - 4) < 0.11);
}

// Transposing sorts with rocPRIM. The entries are small integers, so every sum is exact.
void sparse_matrix() {
    constexpr int size = 700;
    std::mt19937 random(1);
    std::vector<int> starts{0}, columns;
    std::vector<float> values, x(size), expected(size);
    std::generate(x.begin(), x.end(), [&] { return random() % 9; });
    for (int row = 0; row < size; row++) {
        for (int column = random() % 40; column < size; column += 1 + random() % 80) {
            columns.push_back(column), values.push_back(random() % 9);
            expected[column] += values.back() * x[row];
        }
        starts.push_back(columns.size());
    }

    rocsparse_handle handle;
    rocsparse_mat_descr general;
    CALL(rocsparse_create_handle(&handle));
    CALL(rocsparse_create_mat_descr(&general));
    const int count = columns.size(), *old_starts = uploaded(starts), *old_columns = uploaded(columns);
    int *new_starts = fresh<int>(size + 1), *new_columns = fresh<int>(count);
    float *new_values = fresh<float>(count), *y = fresh<float>(size), one = 1, zero = 0;
    size_t bytes;
    CALL(rocsparse_csr2csc_buffer_size(handle, size, size, count, old_starts, old_columns, rocsparse_action_numeric, &bytes));
    CALL(rocsparse_scsr2csc(handle, size, size, count, uploaded(values), old_starts, old_columns, new_values, new_columns,
                            new_starts, rocsparse_action_numeric, rocsparse_index_base_zero, fresh<char>(bytes)));
    CALL(rocsparse_scsrmv(handle, rocsparse_operation_none, size, size, count, &one, general, new_values, new_starts,
                          new_columns, nullptr, uploaded(x), &zero, y));
    REQUIRE(fetched(y, size) == expected);
}

int main() {
    random_numbers();
    sparse_matrix();
}
