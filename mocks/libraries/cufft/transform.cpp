/* C++, since the C library of KISS FFT is packaged for single precision only. */
#include "transform.h"

#if __has_include(<kissfft/kissfft.hh>)

#include <algorithm>
#include <kissfft/kissfft.hh>
#include <map>
#include <new>

const bool lk_fft_is_built = true;

namespace
{
using number = std::complex<double>;
using numbers = std::vector<number>;

/* KISS FFT takes p steps an element for a prime factor p. */
bool has_large_factor(size_t length)
{
    for (size_t factor = 2; factor < 64; factor++)
        while (length % factor == 0)
            length /= factor;
    return length > 1;
}

size_t working_length(size_t length)
{
    if (!has_large_factor(length))
        return length;
    size_t padded = 1;
    while (padded < 2 * length)
        padded *= 2;
    return padded;
}

/* The forward transform. With a large factor it is Bluestein's convolution with a chirp. */
class line_transform
{
  public:
    explicit line_transform(size_t length)
        : length(length), fft(working_length(length), false), padded(working_length(length)),
          spectrum(padded.size())
    {
        if (padded.size() == length)
            return;
        for (size_t i = 0, square = 0; i < length; square = (square + 2 * i++ + 1) % (2 * length)) {
            chirp.push_back(std::polar(1.0, -M_PI * double(square) / double(length)));
            padded[i] = padded[(padded.size() - i) % padded.size()] =
                conj(chirp[i]) / double(padded.size());
        }
        kernel.resize(padded.size());
        fft.transform(padded.data(), kernel.data());
    }

    void apply(number *line)
    {
        if (chirp.empty()) {
            fft.transform(line, spectrum.data());
            std::copy(spectrum.begin(), spectrum.end(), line);
            return;
        }
        for (size_t i = 0; i < padded.size(); i++)
            padded[i] = i < length ? line[i] * chirp[i] : 0;
        fft.transform(padded.data(), spectrum.data());
        for (size_t i = 0; i < padded.size(); i++)
            padded[i] = conj(spectrum[i] * kernel[i]);
        fft.transform(padded.data(), spectrum.data());
        for (size_t i = 0; i < length; i++)
            line[i] = conj(spectrum[i]) * chirp[i];
    }

  private:
    size_t length;
    kissfft<double> fft;
    numbers padded, spectrum, chirp, kernel;
};

line_transform &transform_of(size_t length)
{
    /* Never destroyed, since exit handlers may still transform. */
    static auto *known = new std::map<size_t, line_transform>;
    if (known->size() > 8)
        known->clear();
    return known->try_emplace(length, length).first->second;
}

/* Several neighbouring lines at a time, so that whole cache lines are used. */
void transform_slab(number *slab, size_t length, size_t inner, bool inverse, numbers &lines)
{
    line_transform &transform = transform_of(length);
    for (size_t first = 0, most = lines.size() / length; first < inner; first += most) {
        const size_t count = std::min(most, inner - first);
        for (size_t i = 0; i < length; i++)
            for (size_t line = 0; line < count; line++)
                lines[line * length + i] = slab[i * inner + first + line];
        for (size_t line = 0; line < count; line++)
            transform.apply(&lines[line * length]);
        for (size_t i = 0; i < length; i++) /* the inverse is the same, read backwards */
            for (size_t line = 0, from = inverse && i ? length - i : i; line < count; line++)
                slab[i * inner + first + line] = lines[line * length + from];
    }
}
} // namespace

bool lk_fft(void *data, size_t outer, size_t length, size_t inner, bool inverse)
try {
    numbers lines(length * std::min<size_t>(inner, 8));
    for (size_t i = 0; i < outer && length > 1; i++)
        transform_slab(static_cast<number *>(data) + i * length * inner, length, inner, inverse,
                       lines);
    return true;
} catch (const std::bad_alloc &) {
    return false;
}

#else

const bool lk_fft_is_built = false;

bool lk_fft(void *, size_t, size_t, size_t, bool)
{
    return false;
}

#endif
