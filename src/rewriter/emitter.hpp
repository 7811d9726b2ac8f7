// Writes the PTX that goes around one instruction.
#pragma once

#include "flow.hpp"
#include "origins.hpp"

#include <carve/detail/text.hpp>

#include <set>
#include <string>
#include <string_view>

namespace carve::rewriter {

// Added code works in a few registers: %carve_on says whether the instruction is to be checked, and
// %carve_address is where in shared memory it goes.
class emitter {
 public:
  emitter(const flow& function, const origins& traced, bool is_kernel, std::set<std::string>& hooks)
      : function_(function), traced_(traced), is_kernel_(is_kernel), hooks_(hooks) {}

  static constexpr const char* registers =
      ".reg .pred %carve_on, %carve_runs, %carve_test, %carve_lost, %carve_whole;\n"
      ".reg .b32 %carve_address, %carve_begin, %carve_extent, %carve_flag, %carve_a, %carve_b;\n"
      ".reg .b32 %carve_thread, %carve_tried, %carve_number, %carve_done;\n"
      ".reg .b64 %carve_block, %carve_wide, %carve_global;\n";

  std::string text;

  template <class... Parts>
  void line(const Parts&... parts) {
    text += detail::join(parts..., ";\n");
  }

  // Starts on statement `at`: what follows runs if it does.
  void begin(int at);

  // Narrows that to where `predicate` has `value`.
  void only_if(std::string_view predicate, bool value = true);

  // Sets the address of statement `at`, `extra` bytes on, and narrows to where it is shared.
  // `extra` is a register or empty.
  void locate(int at, std::string_view extra = {});

  // The same where it is in another block of the cluster.
  void locate_abroad(int at);

  // Sets `into` to an address operand in the cluster's shared memory, whichever block's it is. A
  // generic one is taken to be the block's own unless it `may_be_far`.
  void locate_operand(int at, std::size_t operand, const char* into, bool may_be_far = false);

  // A 32-bit operand as a call's argument, which may be no expression. It lasts until the next.
  std::string number(ptx::tokens operand);

  // Sets %carve_global to an address operand in global memory.
  void locate_global(int at, std::size_t operand);

  // The array that its address was traced to, as a hook's last two arguments.
  std::string bounds(int at);

  // The low 32 bits of its address in any space, in %carve_flag.
  void name_flag(int at);

  // A function looks its block's handle up when it first needs it. Calls do this, but it may not
  // come between a call and the store of its parameter.
  void find_handle();

  // The block's handle goes before `arguments`.
  template <class... Arguments>
  void call(const char* hook, const Arguments&... arguments) {
    call_for("", hook, detail::join(handle, detail::join(", ", arguments)...));
  }
  void call_for(std::string_view result, const char* hook, const std::string& arguments);

  // Calls a hook that does only the usual case, and narrows to where that was not enough. It is not
  // called where `wanted`, a predicate or empty, is false.
  void try_quickly(const char* hook, const std::string& arguments, std::string_view wanted = {});

  // Under `predicate` alone, if there is one.
  void call_if(std::string_view predicate, std::string_view result, const char* hook,
               const std::string& arguments);

  static constexpr const char* handle = "%carve_block";

  [[nodiscard]] int calls() const { return calls_; }
  [[nodiscard]] bool is_conditional() const { return is_conditional_; }

 private:
  void load_address(int at, std::size_t operand, const char* into);
  [[nodiscard]] bool is_generic(int at, std::size_t operand) const;
  void load_generic(int at, std::size_t operand, const char* into);
  void only_in_block(bool is_own);

  const flow& function_;
  const origins& traced_;
  bool is_kernel_;
  std::set<std::string>& hooks_;
  bool is_conditional_ = false;
  bool has_handle_ = false;  // wherever the present statement is checked
  int calls_ = 0;
};

}  // namespace carve::rewriter
