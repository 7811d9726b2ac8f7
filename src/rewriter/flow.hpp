// A function's names, resolved through its scopes: which statements define and use each register,
// and where each branch goes.
#pragma once

#include "operation.hpp"

#include <ptx/module.hpp>

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace carve::rewriter {

constexpr int nothing = -1;

// A variable in shared memory, or in global memory.
struct array {
  std::string_view name;
  std::uint32_t bytes;
  bool is_dynamic;
  bool is_nameable;  // throughout the function
  bool is_global = false;
};

using array_table = std::map<std::string_view, array>;

// The arrays that a .shared or .global declaration makes.
std::vector<array> arrays_of(ptx::tokens declaration);

struct variable {
  int bits = 0;  // of a register
  array named = {};
  std::vector<int> definitions = {};
  std::vector<int> uses = {};

  [[nodiscard]] bool is_array() const { return !named.name.empty(); }
  [[nodiscard]] bool is_shared_array() const { return is_array() && !named.is_global; }
};

struct step {
  operation op;
  std::vector<int> results;
  std::vector<int> inputs;   // with the guard
  std::vector<int> targets;  // of a branch
  int run = 0;               // steps with one number have no label or branch between them
  bool is_target = false;
  bool precedes_product = false;        // on some path
  bool is_private = false;              // a barrier or a fence of carve's debug checks
  std::uint32_t wanted_bytes = 0xFFFF;  // of a load, by the compiler's own word
};

class flow {
 public:
  flow(const ptx::item& function, const array_table& module_arrays);

  const std::vector<ptx::statement>& body;
  std::vector<step> steps;  // one for each statement
  std::vector<variable> variables;

  [[nodiscard]] int size() const { return static_cast<int>(steps.size()); }

  // The register or array that is the whole of `operand`, or `nothing`.
  [[nodiscard]] int variable_in(ptx::tokens operand) const;
  [[nodiscard]] int operand_variable(int at, std::size_t operand) const;
  [[nodiscard]] int base_variable(int at) const { return base_variable(at, steps[at].op.address); }
  [[nodiscard]] int base_variable(int at, std::size_t operand) const;

  // What may run next; `size()` stands for the end.
  [[nodiscard]] std::vector<int> successors(int at) const;

  // The last statement before it that means anything to the checker, if that is the same on every
  // path. Otherwise `nothing`.
  [[nodiscard]] int operation_before(int at) const;

  // What a checked kernel leaves out: carve's pragma, and setmaxnreg, which ptxas 13.0 either
  // ignores beside a call or crashes on.
  [[nodiscard]] bool is_dropped(int at) const {
    return body[at].opcode == "setmaxnreg" ||
           (steps[at].is_private && body[at].is != ptx::statement::form::instruction);
  }

  // The statement that alone sets it, or `nothing`.
  [[nodiscard]] int only_definition(int id) const;

 private:
  struct scope {
    std::unordered_map<std::string_view, variable> declared;  // "%r" for "%r<9>" too
    std::unordered_map<std::string_view, int> labels;
    std::unordered_map<std::string_view, int> ids;
  };

  void declare(int at);
  void annotate();
  void connect(int at);
  void look_for_products();
  int resolve(int at, std::string_view name);

  std::vector<scope> scopes_;
  const std::vector<int>& outer_scopes_;
  const array_table& module_arrays_;
  std::unordered_map<const ptx::token*, int> resolved_;
};

}  // namespace carve::rewriter
