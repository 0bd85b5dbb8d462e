/* The harness on code of one's own, with a stream that runs its callbacks when it is waited for. */
#include <lockstep/assert.h>
#include <lockstep/bench.h>
#include <lockstep/clock.h>

#include <math.h>
#include <string.h>

enum { MOST_CALLS = 128 };

/* One letter for each call that the harness makes, and when it came. */
static struct {
    char letters[MOST_CALLS];
    double times[MOST_CALLS];
    size_t count;
    struct {
        void (*function)(void *);
        void *data;
    } queue[2];
    size_t queued;
    bool returns_early;
    uint64_t checksum;
} story;

static lk_status note(char letter)
{
    assert_true(story.count + 1 < MOST_CALLS);
    story.times[story.count] = lk_clock_seconds();
    story.letters[story.count++] = letter;
    return LK_OK;
}

static lk_status synchronise(void *stream, lk_error *err)
{
    (void)stream, (void)err;
    for (size_t i = 0; i < story.queued && !story.returns_early; i++)
        story.queue[i].function(story.queue[i].data);
    story.queued = 0;
    return note('s');
}

static lk_status enqueue(void *stream, void (*function)(void *), void *data, lk_error *err)
{
    (void)stream, (void)err;
    story.queue[story.queued].function = function;
    story.queue[story.queued++].data = data;
    return note('q');
}

static lk_status construct(void *self, lk_bench_event *event, lk_error *err)
{
    (void)event, (void)err;
    return note(*(const char *)self);
}

static lk_status warm_up(void *self, lk_bench_event *event, lk_error *err)
{
    (void)self, (void)event, (void)err;
    return note('u');
}

static lk_status window(void *self, lk_bench_event *event, lk_error *err)
{
    (void)self, (void)event, (void)err;
    return note('w');
}

static lk_status inspect(void *self, lk_bench_event *event, lk_error *err)
{
    (void)self, (void)err;
    event->checksum = story.checksum;
    return note('i');
}

static void release(void *self)
{
    (void)self;
    note('r');
}

static lk_bench_record record;

static lk_status run_two_variants(size_t repeats, lk_error *err)
{
    lk_bench_variant variants[2];
    for (size_t i = 0; i < 2; i++)
        variants[i] = (lk_bench_variant){.name = i ? "B" : "A",
                                         .case_name = "both",
                                         .self = i ? "B" : "A",
                                         .construct = construct,
                                         .warm_up = warm_up,
                                         .window = window,
                                         .inspect = inspect,
                                         .release = release};
    const lk_bench_plan plan = {"own", "calls", repeats, .variants = variants,
                                .variant_count = LK_COUNT(variants)};
    const lk_bench_target target = {LK_BENCH_MOCK, .synchronise = synchronise, .enqueue = enqueue};
    lk_result *result = lk_result_create("own");
    const lk_status status = lk_bench_run(&plan, &target, NULL, &record, result, err);
    lk_result_destroy(result);
    return status;
}

static int begin(void **state)
{
    (void)state;
    memset(&story, 0, sizeof story);
    story.checksum = 1;
    return 0;
}

static int end(void **state)
{
    (void)state;
    lk_bench_record_free(&record);
    return 0;
}

static void the_clock_runs_from_one_synchronisation_to_the_next(void **state)
{
    (void)state;
    enum { CALLS = 12, IDLE = 4, FIRST_ENQUEUE = 5, WINDOW = 6, DRAINED = 8, NEXT = 9 };
    lk_assert_ok(run_two_variants(2, LK_ERR));
    assert_true(record.valid);
    assert_int_equal(record.row_count, 4);
    for (size_t i = 0; i < record.row_count; i++) {
        const lk_bench_row *row = &record.rows[i];
        const double *at = story.times + i * CALLS;
        assert_memory_equal(story.letters + i * CALLS, i % 2 ? "Busisqwqssir" : "Ausisqwqssir",
                            CALLS);
        assert_true(at[IDLE] <= row->start.wall && row->submit.wall <= at[FIRST_ENQUEUE]);
        /* This stream starts its work only when it is waited for. */
        assert_true(at[WINDOW] <= row->gpu_start.wall && row->gpu_end.wall <= at[DRAINED]);
        assert_true(at[DRAINED] <= row->end.wall && row->end.wall <= at[NEXT]);
        assert_true(row->wall_seconds == row->end.wall - row->start.wall);
    }
}

static void a_synchronisation_that_does_not_wait_is_an_error(void **state)
{
    (void)state;
    story.returns_early = true;
    lk_assert_fails(run_two_variants(1, LK_ERR), LK_ERR_STATE, "returned before the stream's work");
    assert_int_equal(story.letters[story.count - 1], 'r');
}

static void an_inspection_with_no_checksum_is_an_error(void **state)
{
    (void)state;
    story.checksum = 0;
    lk_assert_fails(run_two_variants(1, LK_ERR), LK_ERR_ARGUMENT, "gave no checksum");
}

static void a_plan_with_no_repeats_calls_nothing(void **state)
{
    (void)state;
    lk_assert_fails(run_two_variants(0, LK_ERR), LK_ERR_ARGUMENT, "repeats, not 0");
    assert_int_equal(story.count, 0);
}

static void spreads_are_those_of_the_samples(void **state)
{
    (void)state;
    const lk_spread even = lk_spread_of((double[]){9, 2, 4, 4, 5, 4, 7, 5}, 8);
    assert_true(even.median == 4.5 && even.mean == 5 && even.deviation == 2);
    assert_true(even.least == 2 && even.most == 9);
    assert_true(lk_spread_of((double[]){3, 100, 1}, 3).median == 3);
    assert_true(isnan(lk_spread_of(NULL, 0).median));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(the_clock_runs_from_one_synchronisation_to_the_next),
                                       TEST(a_synchronisation_that_does_not_wait_is_an_error),
                                       TEST(an_inspection_with_no_checksum_is_an_error),
                                       TEST(a_plan_with_no_repeats_calls_nothing),
                                       TEST(spreads_are_those_of_the_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
