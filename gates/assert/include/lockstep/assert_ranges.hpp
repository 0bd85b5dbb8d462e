/* Lets the assertions of lockstep/assert_core.h take spans, vectors and arrays on the host, where C
 * gives a count and pointers. C++17. It knows no test framework.
 *
 *     lk_assert_same_bits(got, want);
 *     lk_assert_within_ulp(got, want, 2);
 *     lk_assert_uploaded_once(mock, "weights", weights); // a range, or any plain object
 *     lk_assert_launch_list(mock, kernels);              // a range of strings
 */
#ifndef LOCKSTEP_ASSERT_RANGES_HPP
#define LOCKSTEP_ASSERT_RANGES_HPP

#include <lockstep/assert_core.h>
#include <lockstep/tensor.h>

#include <complex>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace lockstep
{

/* Records what the program asks of the mock while it lives, and serves as the assertions' `mock`.
 * Throws if the process has a real driver. */
class recording
{
  public:
    explicit recording(lk_mock_options options = {})
    {
        options.record = true;
        lk_error err;
        if (lk_mock_open(nullptr, &mock, &err) != LK_OK || mock->reset(&options, &err) != LK_OK)
            throw std::runtime_error(err.message);
    }
    recording(const recording &) = delete;
    recording &operator=(const recording &) = delete;
    ~recording()
    {
        (void)mock->reset(nullptr, nullptr);
    }
    operator const lk_mock *() const
    {
        return mock;
    }
    const lk_mock *operator->() const
    {
        return mock;
    }

  private:
    const lk_mock *mock = nullptr;
};

namespace detail
{

template <class T> constexpr lk_dtype dtype_of()
{
    if constexpr (std::is_same_v<T, bool>) {
        return LK_BOOL;
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        return lk_dtype((std::is_signed_v<T> ? LK_INT8 : LK_UINT8) + __builtin_ctz(sizeof(T)));
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return sizeof(T) == 4 ? LK_FLOAT32 : LK_FLOAT64;
    } else {
        static_assert(std::is_same_v<T, std::complex<float>> ||
                          std::is_same_v<T, std::complex<double>>,
                      "the values must be integers, floats, doubles or their std::complex");
        return sizeof(T) == 8 ? LK_COMPLEX64 : LK_COMPLEX128;
    }
}

template <class T> lk_tensor tensor_of(size_t count, const T *values)
{
    return lk_tensor_of(dtype_of<T>(), count, values);
}

template <class Range> lk_tensor tensor_of(const Range &values)
{
    static_assert(std::is_pointer_v<decltype(std::data(values))>, "the range must be on the host");
    return tensor_of(std::size(values), std::data(values));
}

struct pair {
    lk_tensor got, want;
    template <class Got, class Want>
    pair(const Got &found, const Want &wanted) : got(tensor_of(found)), want(tensor_of(wanted))
    {
    }
    template <class Got, class Want>
    pair(size_t count, const Got *found, const Want *wanted)
        : got(tensor_of(count, found)), want(tensor_of(count, wanted))
    {
    }
    lk_status within(uint64_t ulp) const
    {
        const lk_tolerance tolerance = {ulp, 0, 0, false};
        return lk_tensor_compare(&got, &want, &tolerance, LK_ERR);
    }
    lk_status same_nan_mask() const
    {
        return lk_tensor_compare_masks(&got, &want, LK_ERR);
    }
};

template <class Got, class Want>
lk_status within_ulp(const Got &got, const Want &want, uint64_t ulp)
{
    return pair(got, want).within(ulp);
}

template <class Got, class Want>
lk_status within_ulp(size_t count, const Got *got, const Want *want, uint64_t ulp)
{
    return pair(count, got, want).within(ulp);
}

inline lk_status uploaded_once(const lk_mock *mock, const char *symbol, const void *bytes,
                               size_t size)
{
    return lk_contract_uploaded_once(LK_RECORD(mock), symbol, bytes, size, LK_ERR);
}

template <class T, class = void> inline constexpr bool is_range = false;
template <class T>
inline constexpr bool is_range<T, std::void_t<decltype(std::data(std::declval<const T &>()))>> =
    true;

template <class T> lk_status uploaded_once(const lk_mock *mock, const char *symbol, const T &value)
{
    if constexpr (is_range<T>) {
        return uploaded_once(mock, symbol, std::data(value),
                             std::size(value) * sizeof *std::data(value));
    } else {
        static_assert(std::is_trivially_copyable_v<T>, "give a range or a plain object");
        return uploaded_once(mock, symbol, &value, sizeof value);
    }
}

inline lk_status launch_list(const lk_mock *mock, const char *const *kernels, size_t count)
{
    return lk_contract_launch_order(LK_RECORD(mock), kernels, count, LK_ERR);
}

template <class Range> lk_status launch_list(const lk_mock *mock, const Range &kernels)
{
    const std::vector<std::string> texts(std::begin(kernels), std::end(kernels));
    std::vector<const char *> names;
    names.reserve(texts.size());
    for (const std::string &text : texts)
        names.push_back(text.c_str());
    return launch_list(mock, names.data(), names.size());
}

} // namespace detail
} // namespace lockstep

#undef lk_assert_same_bits
#define lk_assert_same_bits(...)                                                                   \
    LK_ASSERT_HOLDS(#__VA_ARGS__, ::lockstep::detail::pair(__VA_ARGS__).within(0))

#undef lk_assert_within_ulp
#define lk_assert_within_ulp(...)                                                                  \
    LK_ASSERT_HOLDS(#__VA_ARGS__, ::lockstep::detail::within_ulp(__VA_ARGS__))

#undef lk_assert_same_nan_mask
#define lk_assert_same_nan_mask(...)                                                               \
    LK_ASSERT_HOLDS(#__VA_ARGS__, ::lockstep::detail::pair(__VA_ARGS__).same_nan_mask())

#undef lk_assert_uploaded_once
#define lk_assert_uploaded_once(...)                                                               \
    LK_ASSERT_HOLDS("one upload", ::lockstep::detail::uploaded_once(__VA_ARGS__))

#undef lk_assert_launch_list
#define lk_assert_launch_list(...)                                                                 \
    LK_ASSERT_HOLDS("launch order", ::lockstep::detail::launch_list(__VA_ARGS__))

#endif
