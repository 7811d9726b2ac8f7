// A finding on its way from the device to the host.
#pragma once

#include <carve/detail/config.hpp>
#include <carve/detail/tag.hpp>

#include <cstdint>

namespace carve::detail {

constexpr int text_bytes = 256;
constexpr int finding_values = 5;
constexpr std::int64_t no_stray = INT64_MIN;

// The bytes of shared memory that a finding is about.
struct recorded_view {
  tag origin;
  std::uint32_t address;
  std::uint32_t bytes;
  std::uint32_t element_bytes;
};

struct recorded_line {
  char file[text_bytes];  // the end of the path, if it is longer
  int line;               // 0 if there is none
};

// NOLINTNEXTLINE(performance-enum-size): the device writes words
enum class sender : std::uint32_t {
  debug,
  slow_wait,  // a note, with no text and no file
  checker,    // only `view` and `block` are set; the rest follows the mailbox
};

struct record {
  // "KIND: what happened" and what to do, with the placeholders of wording.hpp.
  char text[text_bytes];
  char hint[text_bytes];
  std::int64_t values[finding_values];
  recorded_view view;
  std::int64_t stray;  // where a bad access went, in bytes from the view's start
  recorded_line at;
  recorded_line copy;  // of an async copy that has a part in it
  std::uint32_t thread[3];
  std::uint32_t block[3];
  sender from = sender::debug;
};

// Host memory that one device can write. The device waits for an answer, which is what puts the
// report on stderr before any CUDA call fails: `printed` to stop the kernel, or `empty` to go on.
struct mailbox {
  static constexpr unsigned empty = 0;
  static constexpr unsigned claimed = 1;
  static constexpr unsigned posted = 2;
  static constexpr unsigned printed = 3;

  unsigned state;
  record finding;
};

}  // namespace carve::detail
