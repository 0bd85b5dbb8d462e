/* Damaged device code gives an error, a fault or a finding, and never a crash or a hang. Run it
 * with the sanitizers, and with LOCKSTEP_FUZZ_ROUNDS set for a longer search. */
#include "images.h"
#include "recipe.h"
#include "rig.h"

#include <lockstep/random.h>
#include <lockstep/text.h>
#include <stdlib.h>
#include <string.h>

extern const unsigned char test_kernels[];

enum { ROUNDS = 3000 };

/* Returns the status of loading, or else of running kernel number `which`. The image gets a block
 * of its exact size, so that a sanitizer sees any read past its end. */
static lk_status try_image(const void *image, size_t size, size_t which)
{
    void *state = NULL, *exact = malloc(size + !size);
    if (!exact || rig_create(&state) != 0)
        abort();
    rig *r = state;
    r->settings = (lk_ptx_launch){.budget = 2000, .dynamic_shared_bytes = 64};
    lk_status status = rig_try_load(r, memcpy(exact, image, size), size);
    if (status == LK_OK && lk_module_kernel_count(r->module) > 0) {
        const lk_ptx_kernel *kernel =
            lk_module_kernel(r->module, which % lk_module_kernel_count(r->module));
        const uint64_t a = rig_zeros(r, 2048)->address, b = rig_buffer(r, 600, NULL)->address;
        status =
            rig_try_run(r, lk_ptx_kernel_signature(kernel)->name, 2, 40, RIG_ARGUMENTS(a, b, 1, 1));
    }
    assert_true(status == LK_OK || r->error.message[0] != '\0');
    rig_destroy(&state);
    free(exact);
    return status;
}

/* A stretch that starts at a blank: about a word, or about a statement. */
static size_t pick(const char *text, size_t size, lk_random *random, size_t *length)
{
    size_t at = lk_random_below(random, size);
    const char *ends = lk_random_below(random, 2) ? " \t.,;[]" : ";";
    at += strcspn(text + at, ends);
    at += text[at] != '\0';
    *length = strcspn(text + at, ends);
    return at;
}

static void mutate_text(const char *text, size_t size, lk_random *random, lk_text *out)
{
    static const char *const extremes[] = {"",  "0", "-1", "4294967296", "9223372036854775808",
                                           "{", "}", "\"", "_"};
    size_t cut, length;
    const size_t at = pick(text, size, random, &cut);
    const char *piece = text + pick(text, size, random, &length);
    if (lk_random_below(random, 4) == 0) {
        piece = extremes[lk_random_below(random, LK_COUNT(extremes))];
        length = strlen(piece);
    }
    lk_text_append(out, text, at);
    lk_text_append(out, piece, length);
    lk_text_append(out, text + at + cut, size - at - cut);
}

static void mutated_ptx_is_judged(void **state)
{
    (void)state;
    char *text = NULL;
    assert_int_equal(lk_image_read_ptx(test_kernels, LK_IMAGE_SIZE_UNKNOWN, 90, &text, NULL),
                     LK_OK);
    lk_random random = {3};
    size_t accepted = 0;
    for (size_t round = 0; round < recipe_count(ROUNDS); round++) {
        lk_text mutant = {0};
        lk_text_printf(&mutant, "%s", text);
        for (unsigned i = 0; i < 1 + round % 8; i++) {
            lk_text next = {0};
            mutate_text(mutant.data, mutant.length, &random, &next);
            lk_text_free(&mutant);
            mutant = next;
        }
        accepted += try_image(mutant.data, mutant.length, lk_random_next(&random)) == LK_OK;
        lk_text_free(&mutant);
    }
    free(text);
    assert_true(accepted >= recipe_count(ROUNDS) / 10 &&
                accepted <= recipe_count(ROUNDS) - recipe_count(ROUNDS) / 10);
}

static void mutated_containers_are_judged(void **state)
{
    (void)state;
    static const char ptx[] = ".version 8.0\n.entry k()\n{\nret;\nret;\nret;\nret;\nret;\n}\n";
    static test_image images[5];
    cubin_make(&images[0], ".nv_debug_ptx_txt", ptx);
    fatbin_add(&images[1], HOLDS_CUBIN, 90, PACK_NONE, images[0].bytes, images[0].size);
    fatbin_add(&images[2], HOLDS_CUBIN, 90, PACK_LZ4, images[0].bytes, images[0].size);
    fatbin_add(&images[3], HOLDS_PTX, 90, PACK_LZ4, ptx, sizeof ptx);
    fatbin_add(&images[4], HOLDS_PTX, 90, PACK_ZSTD, ptx, sizeof ptx);
    lk_random random = {4};
    size_t accepted = 0;
    for (size_t round = 0; round < recipe_count(ROUNDS); round++) {
        test_image mutant = images[round % LK_COUNT(images)];
        for (unsigned i = 0; i < 1 + round % 3; i++) {
            const size_t at = lk_random_below(&random, mutant.size);
            memset(mutant.bytes + at, round % 2 ? 0xff : (int)lk_random_below(&random, 256),
                   round % 4 ? 1 : 8);
        }
        accepted += try_image(mutant.bytes, mutant.size, 0) == LK_OK;
    }
    assert_true(accepted >= recipe_count(ROUNDS) / 10 &&
                accepted <= recipe_count(ROUNDS) - recipe_count(ROUNDS) / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutated_ptx_is_judged),
                                       cmocka_unit_test(mutated_containers_are_judged)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
