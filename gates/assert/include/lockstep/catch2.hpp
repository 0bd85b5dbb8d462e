/* The assertions of lockstep/assert_core.h and assert_ranges.hpp for Catch2, version 2 or 3. Like
 * REQUIRE, one that fails ends its test case. Under `lockstep mock`, a finding fails it too. */
#ifndef LOCKSTEP_CATCH2_HPP
#define LOCKSTEP_CATCH2_HPP

#if defined(TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED) ||                                     \
    defined(CATCH_AMALGAMATED_HPP_INCLUDED)
/* The program has included its own copy. */
#elif __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#else
#ifndef CATCH_CONFIG_EXTERNAL_INTERFACES
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#endif
#include <catch2/catch.hpp>
#endif
#include <lockstep/assert_ranges.hpp>

#define LK_ASSERT_NO_COMPLAINT(text)                                                               \
    do {                                                                                           \
        if (const char *lk_complaint = (text))                                                     \
            FAIL(lk_complaint);                                                                    \
        else                                                                                       \
            SUCCEED();                                                                             \
    } while (0)

/* lk_expect(lk_assert_one_stream(mock)) fails the test case and goes on, as CHECK does. */
#define lk_expect(...)                                                                             \
    do {                                                                                           \
        try {                                                                                      \
            __VA_ARGS__;                                                                           \
        } catch (const ::Catch::TestFailureException &) { /* it has been reported */               \
        }                                                                                          \
    } while (0)

#ifdef CATCH_REGISTER_LISTENER /* version 2 has it only with CATCH_CONFIG_EXTERNAL_INTERFACES */
namespace lockstep::detail
{

#ifdef TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED
using listener_base = Catch::TestEventListenerBase;
#else
using listener_base = Catch::EventListenerBase;
#endif

class case_listener : public listener_base
{
  public:
    using listener_base::listener_base;

    void testCaseStarting(const Catch::TestCaseInfo &test) override
    {
        lk_test_begin(test.name.c_str());
    }
    void sectionStarting(const Catch::SectionInfo &) override
    {
        depth++;
    }
    auto assertionEnded(const Catch::AssertionStats &stats)
        -> decltype(listener_base::assertionEnded(stats)) override
    {
        crashed |= stats.assertionResult.getResultType() == Catch::ResultWas::FatalErrorCondition;
        return listener_base::assertionEnded(stats);
    }
    /* Listeners hear of this before the reporter, to which the test case is then still open. */
    void sectionEnded(const Catch::SectionStats &section) override
    {
        const char *complaint = nullptr;
        if (--depth > 0 || crashed || lk_test_check(&complaint) == LK_OK)
            return;
        Catch::AssertionHandler failure("lockstep", section.sectionInfo.lineInfo, "",
                                        Catch::ResultDisposition::ContinueOnFailure);
        failure.handleMessage(Catch::ResultWas::ExplicitFailure, std::string(complaint));
        try {
            failure.complete();
        } catch (const Catch::TestFailureException &) { /* with --abort; it has been reported */
        }
    }
    void testCaseEnded(const Catch::TestCaseStats &) override
    {
        if (!crashed)
            lk_test_end();
    }

  private:
    int depth = 0;
    bool crashed = false; /* a signal's handler must not wait for the mock */
};

/* NOLINTBEGIN(bugprone-throwing-static-initialization): as Catch2 registers its tests */
#ifdef TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED
inline const Catch::ListenerRegistrar<case_listener> listens_to_cases;
#else
inline const Catch::ListenerRegistrar<case_listener> listens_to_cases("lockstep");
#endif
/* NOLINTEND(bugprone-throwing-static-initialization) */

} // namespace lockstep::detail
#endif

#endif
