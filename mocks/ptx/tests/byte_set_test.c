/* Byte sets against a plain array of flags. */
#include "ptx/shadow/spare_leaves.h"
#include "rig.h"

#include <lockstep/random.h>
#include <string.h>

enum { SIZE = 5 * LK_PAGE_BYTES };
static uint64_t base;

typedef struct {
    lk_byte_set set;
    bool flags[SIZE];
} twin;

static void expect_equal(const twin *both)
{
    uint64_t count = 0;
    for (uint64_t at = 0; at < SIZE;) {
        uint64_t end = at;
        while (end < SIZE && both->flags[end] == both->flags[at])
            end++;
        const uint64_t found = lk_byte_set_next(&both->set, base + at, !both->flags[at]);
        assert_int_equal(found, end == SIZE && !both->flags[at] ? LK_BYTE_SET_LIMIT : base + end);
        const uint64_t middle = base + (at + end + 1) / 2;
        assert_int_equal(lk_byte_set_find(&both->set, base + at, middle, !both->flags[at]), middle);
        assert_int_equal(lk_byte_set_find(&both->set, base + at, base + end + 1, !both->flags[at]),
                         found < base + end + 1 ? found : base + end + 1);
        count += both->flags[at] ? end - at : 0;
        at = end;
    }
    assert_int_equal(lk_byte_set_count(&both->set), count);
    assert_int_equal(lk_byte_set_is_empty(&both->set), count == 0);
}

static void change(twin *a, const twin *b, lk_random *random)
{
    const uint64_t size = lk_random_below(random, lk_random_below(random, 2) ? SIZE : 130);
    const uint64_t at = lk_random_below(random, SIZE - size),
                   from = lk_random_below(random, SIZE - size);
    const uint64_t choice = lk_random_below(random, 9);
    if (choice < 4) {
        assert_true((choice % 2 ? lk_byte_set_add : lk_byte_set_remove)(&a->set, base + at, size));
        memset(a->flags + at, (int)(choice % 2), size);
    } else if (choice < 6) {
        assert_true((choice % 2 ? lk_byte_set_unite : lk_byte_set_subtract)(&a->set, &b->set));
        for (size_t i = 0; i < SIZE; i++)
            a->flags[i] = b->flags[i] ? choice % 2 : a->flags[i];
    } else if (choice == 6) {
        lk_byte_set part = {0};
        assert_true(lk_byte_set_unite(&part, &b->set));
        assert_true(lk_byte_set_absorb(&a->set, &part));
        assert_true(lk_byte_set_is_empty(&part));
        for (size_t i = 0; i < SIZE; i++)
            a->flags[i] = a->flags[i] || b->flags[i];
    } else {
        const twin *source = choice % 2 ? a : b;
        assert_true(lk_byte_set_copy(&a->set, base + at, &source->set, base + from, size));
        memmove(a->flags + at, source->flags + from, size);
    }
}

static void compare_with_flags(void)
{
    static twin twins[2];
    lk_random random = {11};
    for (unsigned round = 0; round < 1000; round++) {
        for (unsigned i = 0; round % 10 == 0 && i < 2; i++) {
            lk_byte_set_clear(&twins[i].set);
            twins[i] = (twin){0};
        }
        change(&twins[round % 2], &twins[1 - round % 2], &random);
        expect_equal(&twins[round % 2]);
        uint64_t first = 0, found = 0;
        while (first < SIZE && !(twins[0].flags[first] && twins[1].flags[first]))
            first++;
        assert_int_equal(lk_byte_set_first_common(&twins[0].set, &twins[1].set, &found),
                         first < SIZE);
        assert_true(first == SIZE || found == base + first);
    }
    lk_byte_set_clear(&twins[0].set);
    lk_byte_set_clear(&twins[1].set);
}

/* The first window makes trees of unlike heights. The second straddles two branches of the third
 * level. */
static void sets_behave_like_arrays_of_flags(void **state)
{
    (void)state;
    base = 0;
    compare_with_flags();
    base = (UINT64_C(1) << 24) - UINT64_C(2) * LK_PAGE_BYTES;
    compare_with_flags();
}

static void a_terabyte_with_a_hole_is_exact(void **state)
{
    (void)state;
    const uint64_t size = UINT64_C(1) << 40, hole = size / 3;
    lk_byte_set set = {0};
    assert_true(lk_byte_set_add(&set, 0, size) && lk_byte_set_remove(&set, hole, 1));
    assert_int_equal(lk_byte_set_count(&set), size - 1);
    assert_int_equal(lk_byte_set_next(&set, 0, false), hole);
    assert_null(lk_byte_set_page(&set, 0));
    assert_non_null(lk_byte_set_page(&set, hole >> LK_PAGE_SHIFT));
    lk_byte_set_clear(&set);
}

/* The rounds vary the number of pages, so that some use up the spare leaves and some leave a few.
 */
static void a_spare_leaf_starts_empty(void **state)
{
    (void)state;
    lk_random random = {3};
    unsigned reused = 0;
    for (unsigned round = 0; round < LK_PAGE_WORDS; round++) {
        const uint64_t pages = 1 + lk_random_below(&random, 300);
        lk_byte_set set = {0};
        lk_byte_node *hand = NULL;
        for (uint64_t page = 0; page < pages; page++) {
            uint64_t *bits = lk_byte_set_make_page(&set, page, &hand);
            assert_non_null(bits);
            bits[round] |= 1;
            reused += hand != NULL;
        }
        assert_int_equal(lk_byte_set_count(&set), pages);
        lk_byte_set_clear(&set);
        if (hand)
            lk_spare_branch(hand);
    }
    assert_true(reused > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sets_behave_like_arrays_of_flags),
                                       cmocka_unit_test(a_spare_leaf_starts_empty),
                                       cmocka_unit_test(a_terabyte_with_a_hole_is_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
