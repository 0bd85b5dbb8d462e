/* Fourier transforms in double precision, by KISS FFT. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* False if KISS FFT was absent when this was built. */
extern const bool lk_fft_is_built;

/* Transforms the complex array data[outer][length][inner] along its middle axis, in place and
 * without scaling. False if memory runs out. */
bool lk_fft(void *data, size_t outer, size_t length, size_t inner, bool inverse);

#ifdef __cplusplus
}
#endif
