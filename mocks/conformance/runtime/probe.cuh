/* Puts edge cases to whichever libcudart.so.13 it is run with and prints the answers, one a line.
 * Those of a real GPU are kept in answers.txt, and the mock must give the same. */
#pragma once

#include "conformance/harness/harness.h"

#include <stdio.h>
#include <string.h>

/* ASK prints a call's result, and TELL a value. MUST is for set-up, and prints only a failure.
 * LAUNCH prints what a <<<>>> launch has left in the last-error slot. */
#define ASK(call) PROBE(#call, probe_answer(#call, cudaGetErrorName(call)))
#define MUST(call) PROBE(#call, must(#call, call))
#define LAUNCH(...)                                                                                \
    PROBE(#__VA_ARGS__, (cudaGetLastError(), (__VA_ARGS__),                                        \
                         probe_answer(#__VA_ARGS__, cudaGetErrorName(cudaGetLastError()))))

void must(const char *call, cudaError_t result);

enum { WORDS = 1024, BYTES = 4 * WORDS };

/* Adds `amount` to one word for each thread of a block. */
__global__ void add(int *d_words, int amount);

int *zeroed_words();

/* The word at a device address, once all work has finished. */
int word_at(const int *d_word);

/* arrays.cu */
extern const cudaChannelFormatDesc one_float;
cudaChannelFormatDesc channels(int bits, int count, cudaChannelFormatKind kind);
cudaArray_t float_array(size_t width, size_t height, size_t depth, unsigned flags = 0);

/* The groups. */
void probe_devices();
void probe_last_error();
void probe_reset();
void probe_allocation();
void probe_pointers();
void probe_copies();
void probe_pitched_copies();
void probe_symbols();
void probe_launches();
void probe_functions();
void probe_sticky_errors();
void probe_streams();
void probe_capture();
void probe_graphs();
void probe_graph_changes();
void probe_user_objects();
void probe_limits();
void probe_arrays();
void probe_array_copies();
void probe_textures();
void probe_fetches();
void probe_surfaces();
void probe_outside_surface();
void probe_misaligned_surface();
