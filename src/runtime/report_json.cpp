#include "report.hpp"

#include <carve/detail/text.hpp>

#include <iconv.h>

#include <cstdio>

namespace carve::detail {
namespace {

constexpr int format_version = 1;

// A file's name may be any bytes, and JSON may not.
bool is_utf8(std::string text) {
  std::string copy = text;
  char* in = text.data();
  char* out = copy.data();
  std::size_t in_left = text.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  return in_left == 0;
}

std::string json(const std::string& text) {
  const unsigned highest = is_utf8(text) ? 0xFF : 0x7F;
  std::string quoted = "\"";
  for (const unsigned char letter : text) {
    if (letter < ' ' || letter > highest || letter == '"' || letter == '\\') {
      char escape[7];
      std::snprintf(escape, sizeof escape, "\\u%04x", letter);
      quoted += escape;
    } else {
      quoted += static_cast<char>(letter);
    }
  }
  return quoted + '"';
}

std::string json(std::uint32_t number) { return std::to_string(number); }

std::string json(const source_place& place) {
  return join("{\"file\":", json(place.file), ",\"line\":", place.line, "}");
}

std::string json(const party& one);

template <class List>
std::string list(const List& items) {
  std::string text;
  for (const auto& each : items) text += join(text.empty() ? "" : ",", json(each));
  return join("[", text, "]");
}

std::string json(const party& one) {
  return join("{\"at\":", json(one.at), ",\"thread\":", list(one.thread),
              ",\"via\":", list(one.library), ",\"from\":", list(one.callers),
              one.block ? join(",\"block\":", list(*one.block)) : "", "}");
}

}  // namespace

std::string to_json(const report& found) {
  return join("{\"version\":", format_version, ",\"kind\":", json(found.kind),
              ",\"message\":", json(found.message), ",\"kernel\":", json(found.kernel),
              ",\"block\":", list(found.block), ",\"parties\":", list(found.parties),
              ",\"copy\":", found.copy ? json(*found.copy) : "null",
              ",\"hints\":", list(found.hints),
              found.warps.empty() ? "" : join(",\"warps\":", list(found.warps)), "}\n");
}

}  // namespace carve::detail
